"""POST /datasets/{name}/test."""

import io

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from bench.servers import Server
from tests.calls import Api, body, ok, refusal

SHOPS = "x,brand\n0,Shell\n1,Shell\n2,Shell\n10,Esso\n11,Esso\n"


def post(api, table, **options):
    return api.post("/datasets/data/test", params=options, **body(table))


def made(rows, seed):
    rng = np.random.default_rng(seed)
    x, noise = rng.normal(size=(2, rows))
    churns = np.where(x + noise > 1, "yes", "no")
    return pl.DataFrame({"x": x, "w": rng.random(rows), "spend": x - noise, "churns": churns})


@pytest.mark.parametrize("options", [{}, {"k": 40, "weights": "distance", "threshold": 0.2}])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_target_has_scikit_learns_scores_of_what_predict_says(api, options, weighted):
    stored, fresh = made(300, 0), made(200, 1)
    api.upload(stored.write_csv(), target=["churns", "spend"], row_weight="w")
    file = io.BytesIO()
    (fresh if weighted else fresh.drop("w")).write_parquet(file)
    found = ok(post(api, file.getvalue(), **options))
    said = api.predict(fresh["x",].rows(), **options)["targets"]
    by = {"sample_weight": fresh["w"].to_numpy() if weighted else None}

    truth, predictions = fresh["churns"].to_numpy(), said["churns"]["predictions"]
    shares = [one.get("yes", 0) for one in said["churns"]["probabilities"]]
    expected = {
        "accuracy": metrics.accuracy_score(truth, predictions, **by),
        "macro_f1": metrics.f1_score(truth, predictions, average="macro", **by),
        "log_loss": metrics.log_loss(truth, shares, **by),
        "auc": metrics.roc_auc_score(truth, shares, **by),
        "average_precision": metrics.average_precision_score(truth == "yes", shares, **by),
    }
    assert {name: found["score"][name] for name in expected} == pytest.approx(expected)
    assert found["confusion"]["matrix"] == metrics.confusion_matrix(truth, predictions).tolist()
    prior = np.average(stored["churns"] == "yes", weights=stored["w"].to_numpy())
    assert found["baseline"]["log_loss"] == pytest.approx(
        metrics.log_loss(truth, [prior] * 200, **by)
    )

    churns, spend = found.pop("targets").values()
    assert (churns, found["rows"]) == (found, 200)
    error = metrics.root_mean_squared_error(fresh["spend"], said["spend"]["predictions"], **by)
    assert spend["score"]["rmse"] == pytest.approx(error)
    mean = np.average(stored["spend"].to_numpy(), weights=stored["w"].to_numpy())
    assert spend["baseline"]["prediction"] == pytest.approx(mean)


def test_a_row_of_thresholds_is_what_that_threshold_gives(api):
    api.upload(made(300, 0)["x", "churns"].write_csv(), target="churns", k=30, weights="gaussian")
    file = made(200, 1).write_csv()
    for row in ok(post(api, file))["thresholds"][::6]:
        (_, false), (missed, caught) = ok(post(api, file, threshold=row["threshold"]))["confusion"][
            "matrix"
        ]
        assert row["precision"] == pytest.approx(caught / (caught + false))
        assert row["recall"] == pytest.approx(caught / (caught + missed))


def test_spellings_unknown_classes_and_missing_targets(api):
    version = api.upload(SHOPS, target="brand", k=1)["version"]
    found = ok(post(api, "Brand;other;X\n;a;4\nSHELL;b;0,5\nesso;c;12\nTotal;d;13\n ;e;3\n"))
    assert (found["rows"], found["score"]["accuracy"]) == (3, pytest.approx(2 / 3))
    assert found["confusion"]["labels"] == ["Esso", "Shell", "Total"]
    assert found["notes"] == [
        "Rows with no 'brand' were left out: 2",
        "No stored row's 'brand' is 'Total', so such rows count as wrong",
    ]
    assert ok(api.get("/datasets/data"))["version"] == version


@pytest.mark.parametrize("options", [{"radius": 2}, {"min_probability": 0.9, "k": 2}])
def test_null_predictions_are_counted_and_left_out(api, options):
    api.upload(SHOPS, target="brand", k=1, scaling="none")
    found = ok(post(api, "x,brand\n6,Esso\n0,Shell\n6,\n1,\n11,Shell\n", **options))
    assert (found["rows"], found["unanswered"], found["score"]["accuracy"]) == (2, 1, 0.5)
    assert "is null" in refusal(post(api, "x,brand\n6,Esso\n", **options), 422)


def test_a_row_of_totals_is_no_row_to_score(api):
    api.upload("x,y\n1,10.5\n2,20.5\n4,3.5\n", target="y", k=1)
    found = ok(post(api, "x,y\n1,10.5\n2,20.5\n4,3.5\nTotal,34.5\n"))
    assert (found["rows"], found["score"]["rmse"]) == (3, 0)


def test_evaluate_and_audit_answer_for_each_target_as_for_it_alone(api):
    table, answers = made(100, 0).drop("w").write_csv(), []
    for targets in (["spend", "churns"], ["spend"], ["churns"]):
        api.upload(table, target=targets, features="x")
        routes = ("evaluate", "audit")
        answers.append([ok(api.post(f"/datasets/data/{route}")) for route in routes])
    for both, spend, churns in zip(*answers, strict=True):
        assert both == spend | {"targets": {"spend": spend, "churns": churns}}


def test_match_reads_its_column_and_coverage_is_measured(api):
    table = made(600, 0)["x", "spend"].with_row_index("row")
    api.upload(table.write_csv(), target="spend", id="row")
    found = ok(post(api, table.write_csv(), match='{"row": "ne"}', coverage=0.8))
    grid = {"k_max": 5, "weights": [found["score"]["weights"]], "aggregators": ["mean"]}
    assert found["score"] == pytest.approx(
        ok(api.post("/datasets/data/evaluate", json=grid))["results"][-1]
    )
    assert found["covered"] == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("x\n1\n2\n", {}, "no column 'brand'"),
        ("x,brand\n1,\n", {}, "No row has a value"),
        ("x,brand\n", {}, "no rows"),
        ("x,brand\n1,Esso\n", {"neighbors": True}, "scores alone"),
        ("x,brand\n1,Esso\n", {"answer": "json"}, "answer"),
    ],
)
def test_what_cannot_be_scored_is_refused(api, file, options, message):
    api.upload(SHOPS, target="brand")
    assert message in refusal(post(api, file, **options), 422)


def test_a_dataset_with_no_target_has_nothing_to_score(api):
    api.upload(SHOPS, task="none")
    assert "has no target" in refusal(post(api, SHOPS), 422)


def test_the_route_is_closed_to_the_predict_key_and_bounded(tmp_path):
    settings = {"api_key": "all", "predict_key": "some", "max_request_memory": 2**26}
    with Server(tmp_path, **settings) as server, Api(server.url, "all") as api:
        api.upload(SHOPS, target="brand", public=True, k=1)
        with Api(server.url, "some") as visitor:
            refusal(post(visitor, SHOPS), 403)
        assert "262,144 rows" in refusal(post(api, "x,brand\n" + "1,Esso\n" * 270_000), 413)


def test_rows_that_are_stored_too_are_noted(api):
    api.upload(SHOPS, target="brand", k=1)
    assert ok(post(api, "x,brand\n3,Shell\n"))["notes"] == []
    [note] = ok(post(api, SHOPS + "3,Shell\n"))["notes"]
    assert note.startswith("5 of 6 rows have a duplicate")
