"""`group` and `time`, through a real server, against scikit-learn and a plain walk forward."""

import datetime

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from tests.calls import ok, refusal
from vizinho.learn.splits import evenly_by_class

GRID = {"k_max": 4, "weights": ["uniform", "distance"]}


def visits(task, rows=90):
    """Rows of 12 patients on 30 days, in no order."""
    rng = np.random.default_rng(0)
    points, patient = rng.normal(size=(rows, 2)), rng.integers(0, 12, rows)
    y = points[:, 0] + patient / 6 + rng.normal(size=rows)
    return pl.DataFrame(points, ["a", "b"]).with_columns(
        patient=patient,
        day=rng.integers(0, 30, rows),
        w=rng.random(rows),
        y=y if task == "regression" else np.where(y > 1.3, "ill", "well"),
    )


def upload(api, table, **options):
    api.upload(table.write_csv(), target="y", features=["a", "b"], scaling="none", **options)


def evaluated(api, **request):
    return ok(api.post("/datasets/data/evaluate", json=request))


def test_numbers_under_group_equal_leave_one_group_out(api):
    upload(api, table := visits("regression"), group="patient")
    found = evaluated(api, **GRID, aggregators=["mean"])
    points, truth = table["a", "b"].to_numpy(), table["y"].to_numpy()

    def rmse(model):
        split = {"groups": table["patient"].to_numpy(), "cv": LeaveOneGroupOut()}
        predictions = cross_val_predict(model, points, truth, **split)
        return pytest.approx(metrics.root_mean_squared_error(truth, predictions))

    assert (found["split"], len(found["results"])) == ("group", 8)
    for score in found["results"]:
        assert score["rmse"] == rmse(KNeighborsRegressor(score["k"], weights=score["weights"]))
    assert found["baseline"]["rmse"] == rmse(DummyRegressor())


def test_rows_with_no_group_are_not_one_group_for_the_baseline(api):
    table = visits("regression").with_columns(
        patient=pl.when(pl.col("patient") > 9).then("patient")
    )
    upload(api, table, group="patient")
    truth, patients = table["y"].to_numpy(), table["patient"].to_numpy()
    means = [truth[patients != patient].mean() for patient in patients]
    assert evaluated(api, k_max=1)["baseline"]["mae"] == pytest.approx(np.abs(means - truth).mean())


def test_probabilities_under_group_equal_leave_one_group_out(api):
    upload(api, table := visits("classification"), group="patient")
    found = evaluated(api, **GRID)
    points, truth = table["a", "b"].to_numpy(), table["y"].to_numpy()
    split = {"groups": table["patient"].to_numpy(), "cv": LeaveOneGroupOut()}
    for score in found["results"]:
        model = KNeighborsClassifier(score["k"], weights=score["weights"])
        shares = cross_val_predict(model, points, truth, method="predict_proba", **split)
        assert score["log_loss"] == pytest.approx(metrics.log_loss(truth, shares))
        assert score["auc"] == pytest.approx(metrics.roc_auc_score(truth == "ill", shares[:, 0]))
    assert found["positive"] == "ill"
    for score in found["results"]:
        assert ("thresholds" in score) == (score in (found["best"], found.get("present")))
    assert found["thresholds"] == found["best"]["thresholds"]


@pytest.mark.parametrize("group", ["", "patient"])
def test_numbers_under_time_equal_a_walk_forward(api, group):
    upload(api, table := visits("regression"), time="day", group=group)
    found = evaluated(api, **GRID, aggregators=["mean"])
    points, truth = table["a", "b"].to_numpy(), table["y"].to_numpy()
    days, patients = table["day"].to_numpy(), table["patient"].to_numpy()
    allowed = (days < days[:, None]) & ((patients != patients[:, None]) | (not group))
    scored = np.flatnonzero(allowed.any(axis=1))
    for score in found["results"]:
        predictions = [
            KNeighborsRegressor(min(score["k"], allowed[row].sum()), weights=score["weights"])
            .fit(points[allowed[row]], truth[allowed[row]])
            .predict(points[[row]])[0]
            for row in scored
        ]
        assert score["mae"] == pytest.approx(np.abs(predictions - truth[scored]).mean())
    means = [truth[days < days[row]].mean() for row in scored]
    assert found["baseline"]["mae"] == pytest.approx(np.abs(means - truth[scored]).mean())
    assert (found["split"], found["evaluated_rows"]) == ("time", len(scored))
    assert f"left out: {90 - len(scored)}" in found["notes"][-1]


def test_the_baseline_for_classes_under_time_knows_only_earlier_rows(api):
    table = visits("classification").with_columns(
        y=pl.when(pl.col("day") < 6).then(pl.lit("ill")).otherwise("y")
    )
    upload(api, table, time="day", row_weight="w", positive="ill")
    days, is_ill, weights = table["day"].to_numpy(), (table["y"] == "ill").to_numpy(), table["w"]
    later, weights = days > days.min(), weights.to_numpy()
    shares = [np.average(is_ill[days < day], weights=weights[days < day]) for day in days[later]]
    shares, by = np.array(shares), {"sample_weight": weights[later]}
    baseline = evaluated(api, k_max=1)["baseline"]
    expected = {
        "accuracy": metrics.accuracy_score(is_ill[later], shares > 0.5, **by),
        "log_loss": metrics.log_loss(is_ill[later], shares, **by),
        "auc": metrics.roc_auc_score(is_ill[later], shares, **by),
    }
    assert {name: baseline[name] for name in expected} == pytest.approx(expected)


@pytest.fixture
def customers():
    """Each has ten near-copies, and one label that nothing predicts."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100, 4)).repeat(10, axis=0) + rng.normal(0, 0.01, (1000, 4))
    return pl.DataFrame(points, [*"abcd"]).with_columns(
        customer_id=np.arange(100).repeat(10), y=rng.choice(["stays", "goes"], 100).repeat(10)
    )


def test_a_group_is_one_in_any_letter_case(api, customers):
    names = [spell(f"ana{n // 10}") for n, spell in enumerate([str.title, str.upper] * 500)]
    api.upload(customers.with_columns(customer_id=pl.Series(names)).write_csv(), target="y")
    assert evaluated(api, k_max=5)["best"]["accuracy"] == pytest.approx(0.5, abs=0.12)


def test_near_copies_of_one_customer_do_not_judge_each_other(api, customers):
    api.upload(customers.write_csv(), target="y")
    found = evaluated(api, k_max=5)
    assert found["split"] == "group"
    assert found["best"]["accuracy"] == pytest.approx(0.5, abs=0.12)
    strangers = np.random.default_rng(1).normal(size=(300, 4)).tolist()
    answer = api.predict(strangers, coverage=0.9, novelty=True)
    assert np.mean(answer["novelty"]) == pytest.approx(0.5, abs=0.1)
    assert np.mean([len(labels) for labels in answer["sets"]]) > 1.6
    assert len(ok(api.post("/datasets/data/audit", json={"k": 5}))["rows"]) == 100

    api.upload(customers.write_csv(), target="y", group="")
    assert evaluated(api, k_max=5)["best"]["accuracy"] > 0.99
    assert ok(api.post("/datasets/data/audit", json={"k": 5}))["rows"] == []


@pytest.mark.parametrize("role", ["group", "time"])
def test_rows_that_nobody_may_judge_are_refused(api, role):
    upload(api, visits("regression").with_columns(day=1), **{role: "day"})
    for route in ("evaluate", "audit"):
        assert "none has another" in refusal(api.post(f"/datasets/data/{route}"), 422)
    assert "none has another" in refusal(api.ask([[0, 0]], coverage=0.9), 422)


@pytest.mark.parametrize("drifts", [False, True])
def test_the_forward_check_is_reported_only_when_it_is_clearly_worse(api, drifts):
    rng = np.random.default_rng(0)
    day, x = np.arange(150).repeat(8), rng.normal(size=1200)
    level = rng.normal(size=150).cumsum()[day] * drifts
    dates = [datetime.date(2024, 1, 1) + datetime.timedelta(int(days)) for days in day]
    table = pl.DataFrame({"sold": dates, "x": x, "y": level + x / 3 + rng.normal(0, 0.1, 1200)})
    api.upload(table.write_csv(), target="y")
    found = evaluated(api, k_max=5)
    assert ("forward" in found) == any("time=sold" in note for note in found["notes"]) == drifts
    if drifts:
        assert found["forward"]["score"]["rmse"] > 1.1 * found["forward"]["unordered"]["rmse"]
        api.configure(time="sold")
        assert "forward" not in evaluated(api, k_max=5)


def test_an_even_choice_takes_all_of_a_rare_class():
    targets = np.random.default_rng(0).permutation(np.repeat([7, 3, 5], [900, 400, 20]))
    chosen = evenly_by_class(targets, 220)
    assert np.bincount(targets[np.unique(chosen)])[[7, 3, 5]].tolist() == [100, 100, 20]


def test_a_stored_kriging_is_scored_with_its_constants_beside_the_default_grid(api):
    table = visits("regression").with_row_index("row")
    settings = {"weights": "kriging", "k": 60, "nugget": 2, "length_scale": 3}
    upload(api, table, id="row", group="", **settings)
    own = api.post(
        "/datasets/data/test", params={"match": '{"row": "ne"}'}, content=table.write_csv()
    )
    expected = pytest.approx(ok(own)["score"])
    assert [one for one in evaluated(api)["results"] if one["weights"] == "kriging"] == [expected]
    assert evaluated(api, k_max=61, weights=["kriging"])["results"][59] == expected
    assert all(one["k"] <= 3 for one in evaluated(api, k_max=3)["results"])


def test_the_error_and_intervals_hold_for_new_parkinsons_subjects(api, shared_data):
    path = shared_data / "benchmark" / "parkinsons_updrs.data"
    table = pl.read_csv(path, separator="\t", infer_schema_length=None).drop("motor_UPDRS")
    figures = []
    for draw in range(4):
        is_new = table["subject#"] % 4 == draw
        api.upload(table.filter(~is_new).write_csv(), target="total_UPDRS", group="subject#")
        reported = evaluated(api, k_max=5, weights=["uniform"], aggregators=["mean"])["results"][-1]
        real = ok(
            api.post("/datasets/data/test?coverage=0.9", content=table.filter(is_new).write_csv())
        )
        figures.append([reported["rmse"], real["score"]["rmse"], real["covered"]])
    reported, real, covered = np.mean(figures, axis=0)
    assert reported == pytest.approx(real, rel=0.25)
    assert covered >= 0.8
