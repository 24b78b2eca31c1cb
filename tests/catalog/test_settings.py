"""Settings, and the tuning that lies over them."""

import numpy as np
import pytest

from tests.calls import ok, refusal
from tests.learn.quick_tuning import tune_beside

QUERY = [{"signal": 0.7, "noise": 2.0, "size": 1.0}]


def table(rows=400):
    signal, noise, size = np.random.default_rng(0).normal(size=(3, rows)).round(3).tolist()
    return [
        {"signal": a, "noise": b, "size": c, "y": "high" if a > 0.5 else "low"}
        for a, b, c in zip(signal, noise, size, strict=True)
    ]


def shown(api):
    return ok(api.get("/datasets/data"))["settings"]


def neighbours(api, name="data", query=QUERY):
    return api.predict(query, name, neighbors=True)["neighbors"]


@pytest.fixture
def tuned(api, server):
    def upload_and_tune(**settings):
        api.upload(table(), target="y", **settings)
        tune_beside(server)

    return upload_and_tune


@pytest.mark.parametrize("settings", [{}, {"metric": "cosine"}, {"metric": "minkowski", "p": 3}])
def test_the_shown_settings_can_be_sent_back(api, tuned, settings):
    tuned(**settings)
    before, found = shown(api), neighbours(api)
    for sent in (before, *({name: value} for name, value in before.items())):
        answer = api.configure(**sent)
        assert (answer["tuned"], answer["settings"], neighbours(api)) == (True, before, found)
    assert api.configure(tuned=False)["settings"].items() >= settings.items()


def test_defaults_that_are_sent_back_stay_defaults(api):
    rows = [{"at": [n, 10 * n], "size": n % 3, "y": n + 0.5} for n in range(40)]
    api.upload(rows[:4], target="y")
    query = [{"at": [1, 1], "size": 1}]
    found = neighbours(api, query=query)
    api.configure(**shown(api))
    assert neighbours(api, query=query) == found
    assert api.append(rows[4:])["settings"]["k"] == 5
    # Named alone, the same scaling is a choice, and applies to the vector too.
    found = neighbours(api, query=query)
    api.configure(scaling="standard")
    assert neighbours(api, query=query) != found


@pytest.mark.parametrize("sends_all", [False, True])
@pytest.mark.parametrize("change", [{"scaling": "robust"}, {"fill": 0}])
def test_a_dropped_tuning_leaves_the_settings_under_it(api, tuned, change, sends_all):
    tuned(metric="cosine", k=7)
    answer = api.configure(**(shown(api) if sends_all else {}) | change)
    assert not answer["tuned"] and "tuning was dropped" in answer["notes"][-1]
    fresh = api.upload(table(), "fresh", target="y", metric="cosine", k=7, **change)
    assert (answer["settings"], neighbours(api)) == (fresh["settings"], neighbours(api, "fresh"))


def test_a_setting_made_after_tuning_is_exported_and_outlives_it(api, tuned):
    tuned(metric="manhattan")
    assert api.configure(class_weight="balanced", k=11)["tuned"]
    export = api.get("/datasets/data/rows", params={"format": "parquet"}).content
    again = api.upload(export, "again")["settings"]
    assert again == api.configure(tuned=False)["settings"]
    assert (again["class_weight"], again["k"], again["metric"]) == ("balanced", 11, "manhattan")


def test_a_replacement_says_what_went_and_how_to_have_it_again(api, tuned):
    tuned(metric="cosine", k=7)
    note = api.upload(table(), target="y", k=3)["notes"][-1]
    assert "its tuning, metric=cosine." in note and note.endswith("metric=cosine&tune=true")
    assert api.upload(table(), target="y", k=3)["notes"] == []


def test_an_upload_can_go_live_tuned(api, tuned):
    tuned(class_weight="balanced")
    before = ok(api.get("/datasets/data"))
    after = api.upload(table(), target="y", class_weight="balanced", tune=True)
    assert (after["tuned"], after["notes"], after["version"]) == (True, [], before["version"] + 1)
    assert max(after["columns"], key=lambda column: column["importance"])["name"] == "signal"
    found = neighbours(api)
    too_few = api.put("/datasets/data", params={"target": "y", "tune": True}, json=table(3))
    assert "too few to tune" in refusal(too_few, 422)
    assert neighbours(api) == found
    assert api.configure(tuned=False)["settings"]["k"] == 5
