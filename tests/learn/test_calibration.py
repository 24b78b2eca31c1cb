import numpy as np
import polars as pl
import pytest

from tests.learn.tables import table
from vizinho.errors import InvalidInputError
from vizinho.learn import Calibration, Novelty, calibration
from vizinho.learn.calibration import reach_for_coverage
from vizinho.predict import Voting, decide


def answers(dataset, fresh, voting, coverage=0.9):
    """Return the fresh rows' intervals or sets, and the share of them that hold the truth."""
    calibrated, truth = Calibration(dataset.view, voting), dataset.targets(fresh)
    if voting.task == "regression":
        ends = calibrated.intervals(*dataset.predict(fresh, voting), coverage)
        return ends, np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1]))
    found, _ = dataset.predict(fresh, voting._replace(k=reach_for_coverage(voting)))
    sets = calibrated.sets(found, decide(found, voting), coverage)
    return sets, np.mean([label in found for label, found in zip(truth, sets, strict=True)])


@pytest.mark.parametrize(
    "voting",
    [
        Voting("classification", 1, "uniform", "mean"),
        Voting("classification", 5, "uniform", "mean"),
        Voting("classification", 20, "gaussian", "mean"),
        Voting("regression", 1, "uniform", "mean"),
        Voting("regression", 5, "distance", "median"),
        Voting("regression", 20, "triangular", "linear"),
    ],
    ids=str,
)
def test_nine_in_ten_fresh_rows_are_covered(stored, voting):
    dataset = stored(table(voting.task, 3000), voting.task)
    assert 0.88 <= answers(dataset, table(voting.task, 3000, seed=1), voting)[1] <= 0.93


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_coverage_holds_after_tuning_and_appending(stored, task):
    first = stored(table(task, 1200), task)
    dataset = first.with_tuning(first.tune())
    dataset.append(table(task, 6000, seed=2))
    assert dataset.view.tuning
    assert 0.88 <= answers(dataset, table(task, 3000, seed=1), dataset.voting)[1] <= 0.93


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_coverage_holds_when_distances_and_votes_all_tie(stored, task):
    def lattice(seed):
        rng = np.random.default_rng(seed)
        bits = rng.integers(0, 2, (9, 4000))
        frame = {f"x{n}": column for n, column in enumerate(bits)}
        return stored(frame | {"y": bits[0] ^ (rng.random(4000) < 0.03)}, task, scaling="none")

    dataset = lattice(0)
    assert 0.88 <= answers(dataset, lattice(1).frame, Voting(task, 3, "uniform", "mean"))[1] <= 0.97


def test_intervals_are_narrower_where_neighbours_agree(stored):
    dataset = stored(table("regression", 3000, noise_columns=0), "regression")
    fresh = table("regression", 1000, seed=1)
    widths = np.diff(answers(dataset, fresh, dataset.voting)[0])[:, 0]
    calm = fresh["a"].to_numpy() < 0
    assert widths[calm].mean() < 0.6 * widths[~calm].mean()


def test_sets_grow_with_coverage_and_lead_with_the_prediction(stored):
    dataset = stored(table("classification", 1000), "classification")
    fresh = table("classification", 200, seed=1)
    small, large = (answers(dataset, fresh, dataset.voting, c)[0] for c in (0.8, 0.999))
    predictions = dataset.predict(fresh)[1].predictions
    for few, many, prediction in zip(small, large, predictions, strict=True):
        assert many[0] == prediction
        assert set(few) <= set(many)
        assert len(set(many)) == len(many)
    assert sum(map(len, large)) > sum(map(len, small))


def test_too_few_rows_are_refused_with_the_count_needed(stored):
    fresh = table("regression", 1)
    enough, short = (stored(table("regression", rows), "regression") for rows in (9, 8))
    assert np.isfinite(answers(enough, fresh, enough.voting)[0]).all()
    with pytest.raises(InvalidInputError, match=r"takes 9 rows .* there are 8"):
        answers(short, fresh, short.voting)


def test_novelty_is_the_share_of_rows_that_lie_closer_to_their_neighbours(stored):
    dataset = stored({"x": [0, 1, 3, 7], "y": [1, 2, 3, 4]}, "regression", scaling="none")
    found = dataset.find_voters(np.array([[1.0], [8.5], [10], [1e6]]), 1)
    assert Novelty(dataset.view, 1).of(found).tolist() == [0, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("shape", "limits"),
    [
        (np.exp, (0, np.inf)),
        (lambda y: y.round().clip(1, 5), (1, 5)),
        (lambda y: 100 / (1 + np.exp(-y)), (0, 100)),
        (lambda y: y, (-np.inf, np.inf)),
    ],
    ids=["price", "rating", "percentage", "free"],
)
def test_intervals_stay_within_what_the_target_can_be(stored, shape, limits):
    rows, fresh = (table("regression", 2000, seed) for seed in (0, 1))
    rows, fresh = (one.with_columns(y=shape(one["y"].to_numpy())) for one in (rows, fresh))
    dataset = stored(rows, "regression")
    ends, share = answers(dataset, fresh, dataset.voting)
    assert share >= 0.88
    for end, limit in zip((ends.min(), ends.max()), limits, strict=True):
        assert end == limit or np.isinf(limit)
    assert (ends.min() < 0) == (limits[0] < 0)


def test_a_negative_voter_that_the_sample_missed_lifts_the_limit_of_zero(stored, monkeypatch):
    monkeypatch.setattr(calibration, "USUAL_ROWS", 30)
    balances = np.append(np.arange(997.0), [-50, -60, -70])
    dataset = stored({"x": balances, "y": balances}, "regression")
    fresh = pl.DataFrame({"x": [-60.0], "y": [-60.0]})
    [(low, high)], _ = answers(dataset, fresh, dataset.voting._replace(k=3))
    assert low < -60 < high
