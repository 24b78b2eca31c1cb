import numpy as np
import polars as pl
import pytest

from tests.learn.tables import table
from vizinho.encoding import Encoder
from vizinho.errors import InvalidInputError
from vizinho.learn import Tuning
from vizinho.learn.scores import error_of
from vizinho.learn.tune import tuner
from vizinho.learn.tune.candidates import Choice, choose
from vizinho.learn.tune.importance import MIN_COLUMNS
from vizinho.learn.tune.training_set import Candidate
from vizinho.search import Metric


@pytest.fixture(scope="module", params=["classification", "regression"])
def tuned(stored, request):
    """A dataset before and after tuning, and the result."""
    dataset = stored(table(request.param, 700, noise_columns=8), request.param)
    result = dataset.tune()
    return dataset, dataset.with_tuning(result), result


def error(dataset, fresh):
    predictions, truth = dataset.predict(fresh)[1].predictions, dataset.targets(fresh)
    if dataset.voting.task == "classification":
        return np.mean(predictions != truth)
    return np.sqrt(np.mean((predictions - truth) ** 2))


def test_fresh_rows_gain_and_idle_columns_stop_counting(tuned):
    before, after, result = tuned
    fresh = table(before.voting.task, 2000, seed=1, noise_columns=8)
    assert error(after, fresh) < 0.7 * error(before, fresh)
    importance = result.tuning.importance
    assert set(importance) == set(fresh.columns) - {"y"}
    assert next(iter(importance)) == "a"
    assert sum(importance.values()) == pytest.approx(1, abs=0.01)
    assert sum(share for name, share in importance.items() if "idle" in name) < 0.15


def test_columns_that_there_was_no_time_to_measure_get_no_importance(stored):
    dataset = stored(table("regression", 200, noise_columns=12), "regression")
    result = tuner.tune([dataset.view], 1e-9, lambda _: None)
    assert len(result.importance) == MIN_COLUMNS
    assert any(f"only {MIN_COLUMNS} of" in note and "time ran out" in note for note in result.notes)


def test_tuning_again_starts_from_the_score_that_the_first_promised(tuned):
    _, after, first = tuned
    second = after.tune()
    assert (first.stored, second.stored) == (True, False)
    assert second.targets["y"].before == first.targets["y"].after == second.targets["y"].after
    assert (first.targets["y"].after.k, first.targets["y"].after.weights) == (
        after.voting.k,
        after.voting.weights,
    )


def test_held_out_targets_change_the_scores_and_not_the_choice(stored, tuned, monkeypatch):
    before, _, result = tuned
    y, is_held = before.frame["y"], result.tuning.hold_out.holds(before.all.ids, None)
    chosen = []
    monkeypatch.setattr(tuner, "choose", lambda *a: chosen.extend(choose(*a)) or chosen)
    scrambled = before.frame.with_columns(y.shuffle(0).zip_with(pl.Series(is_held), y))
    other = stored(scrambled, before.task).tune()
    assert chosen[0].candidate.tuning.network == result.tuning.network
    assert chosen[0].voting[1:] == result.voting[1:]
    assert error_of(other.targets["y"].after) > 2 * error_of(result.targets["y"].after)


def test_the_map_survives_json_and_is_the_same_in_any_batch(tuned):
    dataset, _, result = tuned
    loaded = Tuning.model_validate_json(result.tuning.model_dump_json())
    assert loaded == result.tuning
    rows, apply = dataset.all.encoded[:50], loaded.bind(dataset.encoder)
    alone = np.concatenate([apply(row[None]) for row in rows])
    assert alone.tobytes() == result.tuning.bind(dataset.encoder)(rows).tobytes()


def test_the_map_survives_a_refit_and_gives_a_new_category_its_own_coordinate(tuned):
    dataset, _, result = tuned
    rows = dataset.frame[:20]
    newcomers = rows.with_columns(pl.col("a") * 50 + 7, kind=pl.lit("amber"))
    refitted = Encoder.fit(
        dataset.snapshot.table, dataset.frame.vstack(newcomers), "minmax", "euclidean"
    )
    old = result.tuning.bind(dataset.encoder)(dataset.encoder.encode(rows))
    apply = result.tuning.bind(refitted)
    assert apply(refitted.encode(rows)) == pytest.approx(np.pad(old, [(0, 0), (0, 1)]))
    assert (apply(refitted.encode(newcomers))[:, -1] == result.tuning.unseen["kind"]).all()


def test_pure_noise_stays_at_chance(stored):
    rng = np.random.default_rng(0)
    frame = {f"x{n}": rng.normal(size=1200) for n in range(25)} | {"y": rng.integers(0, 2, 1200)}
    result = stored(frame, "classification").tune()
    assert result.targets["y"].after.accuracy == pytest.approx(0.5, abs=0.08)


def test_haversine_keeps_its_kilometres(stored):
    lat, lon, noise = np.random.default_rng(0).uniform(-30, 30, (3, 300))
    dataset = stored({"lat": lat, "lon": lon, "y": lat + noise}, "regression", metric="haversine")
    result = dataset.tune()
    assert (result.tuning, result.metric) == (None, Metric("haversine"))
    assert result.voting.k > 5


def test_under_cosine_a_vectors_length_still_does_not_count(stored):
    vectors = np.random.default_rng(0).normal(size=(300, 12))
    dataset = stored({"v": vectors, "y": vectors[:, 3] > 0}, "classification", metric="cosine")
    after = dataset.with_tuning(result := dataset.tune())
    assert next(iter(result.tuning.importance)) == "v[3]"
    assert after.tune().tuning.replaces == Metric("cosine")
    apply = result.tuning.bind(after.encoder)
    assert (apply(vectors * 1024) == apply(vectors)).all()


AWKWARD = {
    "a constant target": lambda x: {"x": x, "y": np.ones(len(x))},
    "constant features": lambda x: {"x": np.ones(len(x)), "y": x.round()},
    "huge values": lambda x: {"x": x * 1e99, "y": x.round() * 1e99},
    "tiny values": lambda x: {"x": x * 1e-300, "y": x.round() * 1e-300},
    "a class for each row": lambda x: {"x": x, "y": np.arange(len(x))},
    "no weight": lambda x: {"x": x, "y": x.round(), "w": np.zeros(len(x))},
    "uneven weights": lambda x: {"x": x, "y": x.round(), "w": 1e90 * (x > 1)},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_tables_give_finite_scores(stored, kind, task):
    frame = AWKWARD[kind](np.random.default_rng(0).normal(size=80))
    weight = "w" if "w" in frame else None
    result = stored(frame, task, scaling="none", row_weight=weight).tune()
    assert np.isfinite(error_of(result.targets["y"].after))


def test_a_tiny_table_keeps_its_distance_and_a_tinier_one_is_refused(stored):
    result = stored(table("regression", 12), "regression").tune()
    assert result.tuning is None
    assert result.voting.k < 12
    with pytest.raises(InvalidInputError, match="too few"):
        stored(table("regression", 2), "regression").tune()


def test_no_time_still_gives_an_answer_from_a_sample(stored):
    result = stored(table("regression", 1000), "regression").tune(seconds=1e-6)
    assert np.isfinite(result.targets["y"].after.rmse)
    assert any("sample of 200 of the 1,000 rows" in note for note in result.notes)


def test_progress_rises_to_one_and_can_cancel(stored):
    dataset, seen = stored(table("regression", 100), "regression"), []
    dataset.tune(report=seen.append)
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)

    def cancel(progress):
        if progress.fraction > 0.2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        dataset.tune(report=cancel)


@pytest.mark.parametrize("voting", [(1, "uniform", None), (600, "exponential", 1e3)])
def test_a_choice_that_loses_on_the_held_out_rows_is_not_stored(stored, voting, monkeypatch):
    """The first has the higher loss. The second has a lower one, but makes more mistakes."""
    x = np.random.default_rng(0).normal(size=600)
    noisy = (x > 0) ^ (np.arange(600) % 8 == 0)
    dataset = stored({"x": x, "y": noisy}, "classification")
    k, weights, length_scale = voting
    poor = dataset.voting._replace(k=k, weights=weights, length_scale=length_scale)
    choice = Choice(Candidate(None, [None]), poor, poor, None)
    monkeypatch.setattr(tuner, "choose", lambda *_: [choice])
    result = dataset.tune()
    assert (result.stored, result.voting) == (False, dataset.voting)
    assert result.targets["y"].after == result.targets["y"].before
