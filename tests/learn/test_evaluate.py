import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from tests import oracle as search_oracle
from tests.calls import ok
from tests.learn.tables import table
from tests.predict import oracle
from vizinho.errors import InvalidInputError
from vizinho.learn import evaluate, evaluation, splits
from vizinho.models.learning import EvaluateRequest


def with_duplicates(stored, task, weighted):
    """Row 0's features come eight times, more than any k here, under different targets."""
    frame = table(task, 24, noise_columns=0)
    frame = frame.drop("y")[[*range(17), *[0] * 7]].with_columns(frame["y"])
    if not weighted:
        return stored(frame, task)
    return stored(frame.with_columns(w=np.arange(24) % 4), task, row_weight="w")


def left_out(dataset, score):
    """Predict each row as a dataset without it would."""
    rows = dataset.all
    for own, query in enumerate(rows.encoded):
        others = np.arange(rows.size) != own
        [distances], [near] = search_oracle.neighbours(
            rows.encoded, [query], score.k + 1, allowed=others
        )
        yield oracle.predict(
            distances.tolist(),
            rows.targets[near].tolist(),
            score.k,
            score.weights,
            score.aggregator,
            None if rows.weights is None else rows.weights[near].tolist(),
            (rows.encoded[near] - query).tolist(),
        )


@pytest.mark.parametrize("weighted", [False, True])
def test_class_scores_are_those_of_predicting_without_the_row(stored, weighted, monkeypatch):
    monkeypatch.setattr(splits, "PIECE_CELLS", 200)
    dataset = with_duplicates(stored, "classification", weighted)
    found = evaluate([dataset.view], EvaluateRequest(k_max=4))
    truth, by = dataset.all.targets, {"sample_weight": dataset.all.weights}
    assert len(found.results) == 4 * 6
    for score in found.results:
        pair = truth, list(left_out(dataset, score))
        assert score.model_dump(exclude={"k", "weights", "log_loss"}) == pytest.approx(
            {
                "accuracy": metrics.accuracy_score(*pair, **by),
                "balanced_accuracy": metrics.balanced_accuracy_score(*pair, **by),
                "macro_f1": metrics.f1_score(*pair, average="macro", **by),
            }
        )
    assert found.best.accuracy == max(score.accuracy for score in found.results)
    assert found.confusion.labels == ["high", "low", "middle"]
    pair = truth, np.array(list(left_out(dataset, found.best)))
    matrix = metrics.confusion_matrix(*map(dataset.view.labels, pair))
    assert found.confusion.matrix == matrix.tolist()


@pytest.mark.parametrize("weighted", [False, True])
def test_number_scores_are_those_of_predicting_without_the_row(stored, weighted, monkeypatch):
    monkeypatch.setattr(splits, "PIECE_CELLS", 200)
    dataset = with_duplicates(stored, "regression", weighted)
    found = evaluate([dataset.view], EvaluateRequest(k_max=3, weights=["distance", "triangular"]))
    truth, by = dataset.all.targets, {"sample_weight": dataset.all.weights}
    assert len(found.results) == 3 * 2 * 3
    for score in found.results:
        pair = truth, list(left_out(dataset, score))
        assert score.model_dump(exclude={"k", "weights", "aggregator"}) == pytest.approx(
            {
                "rmse": metrics.root_mean_squared_error(*pair, **by),
                "mae": metrics.mean_absolute_error(*pair, **by),
                "r2": metrics.r2_score(*pair, **by),
            }
        )
    assert found.best.rmse == min(score.rmse for score in found.results)
    assert found.baseline.prediction == pytest.approx(
        np.average(truth, weights=dataset.all.weights)
    )
    assert found.baseline.r2 == pytest.approx(0)
    assert "confusion" not in found.model_dump()
    assert found.notes[0].startswith("8 of 24 rows have a duplicate")


def test_k_stops_at_the_other_rows_and_the_baseline_is_the_commonest_class(stored):
    dataset = stored({"x": [1, 2, 3, 9], "y": ["a", "b", "b", "b"]}, "classification")
    found = evaluate([dataset.view], EvaluateRequest())
    assert {score.k for score in found.results} == {1, 2, 3}
    assert (found.baseline.prediction, found.baseline.accuracy) == ("b", 0.75)


@pytest.mark.parametrize("unit", [0, 1e-300, 1e99])
def test_scores_of_extreme_targets_stay_finite(stored, unit):
    dataset = stored({"x": [0, 1, 3], "y": [0.0, unit * 1.0, unit * 2.0]}, "regression")
    first = evaluate([dataset.view], EvaluateRequest()).results[0]
    assert first.rmse == pytest.approx(unit, abs=0)
    assert first.r2 == pytest.approx(-0.5 if unit else 1)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_only_a_feature_that_copies_the_target_is_called_a_leak(stored, task):
    frame = table(task, 600).sort("y")
    assert evaluate([stored(frame, task).view], EvaluateRequest(k_max=1)).notes == []
    leak = pl.col("y") * -3 if task == "regression" else pl.col("y").str.to_uppercase()
    dataset = stored(frame.with_columns(afterwards=leak), task)
    [note] = evaluate([dataset.view], EvaluateRequest(k_max=1)).notes
    assert "nearly copies y: afterwards." in note


def test_a_large_dataset_is_sampled_but_searched_whole(stored, monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_ROWS", 50)
    dataset = stored({"x": np.arange(1000.0), "y": np.arange(1000.0)}, "regression")
    found = evaluate([dataset.view], EvaluateRequest(k_max=1))
    assert (found.evaluated_rows, found.best.rmse) == (50, pytest.approx(1))


@pytest.mark.parametrize(
    ("rows", "request_", "message"),
    [
        (1, {}, "at least 2 rows"),
        (9, {"aggregators": ["median"]}, "task is classification"),
        (3000, {"k_max": 1000}, "limit of 4,000,000,000"),
    ],
)
def test_a_grid_that_cannot_be_scored_is_refused(stored, rows, request_, message):
    dataset = stored(table("classification", rows), "classification")
    with pytest.raises(InvalidInputError, match=message):
        evaluate([dataset.view], EvaluateRequest(**request_))


def test_the_datasets_own_setting_is_scored_unless_the_request_rules_it_out(api):
    def scored(weights, **request):
        results = ok(api.post("/datasets/data/evaluate", json=request))["results"]
        return [(one["k"], one["aggregator"]) for one in results if one["weights"] == weights]

    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(4000, 10)))
    api.upload(rows.head(50).write_csv(), target=-1, k=3, weights="exponential")
    assert scored("exponential") == [(3, "mean")]
    assert scored("exponential", aggregators=["median"]) == []
    # On this many rows the default grid has no `linear`.
    api.upload(rows.write_csv(), target=-1, k=20, aggregator="linear")
    assert [one for one in scored("uniform") if "linear" in one] == [(20, "linear")]


def test_the_present_setting_has_thresholds_of_its_own(api):
    api.upload([{"x": x, "y": "ab"[x > 30]} for x in range(40)], target="y", k=25)
    found = ok(api.post("/datasets/data/evaluate"))
    assert found["present"] in found["results"]
    assert (found["present"]["k"], found["present"]["weights"]) == (25, "uniform")
    assert found["present"]["thresholds"] != found["best"]["thresholds"]
    assert "present" not in ok(api.post("/datasets/data/evaluate", json={"k_max": 3}))
