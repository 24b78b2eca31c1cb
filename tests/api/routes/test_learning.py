"""Evaluate, tune and audit as routes: what they store, and what survives."""

import json

import numpy as np
import polars as pl
import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal

QUERY = [[0.5, 0, 0, 0, 0, 0, "a"]]


def mostly_noise(rows=200):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(rows, 6)), ["signal", *"vwxyz"])
    target = table["signal"] * 10 + random.normal(size=rows)
    return table.with_columns(kind=random.choice(["a", "b"], rows), target=target).write_csv()


def test_tuning_survives_a_restart_and_an_append_and_can_be_undone(tmp_path):
    with Server(tmp_path) as server, Api(server.url) as api:
        untuned = api.upload(mostly_noise(), target="target", k=3)
        before = api.predict(QUERY, neighbors=True)
        tuned = ok(api.post("/datasets/data/tune", json={"seconds": 600}))
        assert tuned["after"]["rmse"] < tuned["before"]["rmse"]
        after = api.predict(QUERY, neighbors=True)
        server.kill()
        server.start()
        assert api.predict(QUERY, neighbors=True) == after

        row = dict.fromkeys(["signal", "target", *"vwxyz"], 0.0) | {"kind": "new"}
        appended = api.append([row])
        assert (appended["tuned"], appended["settings"]) == (True, tuned["settings"])
        assert appended["columns"][0]["importance"] == tuned["importance"]["signal"]
        ok(api.delete("/datasets/data/rows", params={"id": appended["first_id"]}))
        assert api.configure(tuned=False)["settings"] == untuned["settings"]
        assert api.predict(QUERY, neighbors=True)["neighbors"] == before["neighbors"]


def test_tuning_reports_progress_and_keeps_a_write_made_meanwhile(api):
    api.upload(mostly_noise(3000), target="target")
    headers = {"Accept": "application/x-ndjson"}
    with api.stream(
        "POST", "/datasets/data/tune", json={"seconds": 3}, headers=headers
    ) as response:
        lines = map(json.loads, response.iter_lines())
        assert "fraction" in next(lines)["progress"]
        deleted = ok(api.delete("/datasets/data/rows?id=0"))
        *_, last = lines
    assert last["result"]["version"] > deleted["version"]
    assert ok(api.get("/datasets/data"))["rows"] == 2999


def test_evaluate_scores_what_predict_would_say_without_the_row(api):
    xs = np.random.default_rng(1).random(12).tolist()
    api.upload([{"row": row, "x": x, "y": x * x} for row, x in enumerate(xs)], target="y", id="row")
    results = ok(api.post("/datasets/data/evaluate", json={"k_max": 3, "weights": ["gaussian"]}))[
        "results"
    ]
    for result in results:
        options = {name: result[name] for name in ("k", "weights", "aggregator")}
        errors = [
            api.predict([[x]], where={"row": {"ne": row}}, **options)["predictions"][0] - x * x
            for row, x in enumerate(xs)
        ]
        assert result["mae"] == pytest.approx(np.abs(errors).mean())
    assert len(results) == 3 * 3


def test_audit_names_a_row_by_its_id(api):
    rows = [
        {"name": f"r{x}", "x": x, "y": "low" if x < 30 or x == 50 else "high"} for x in range(60)
    ]
    api.upload(rows, target="y", id="name")
    suspect = ok(api.post("/datasets/data/audit"))["rows"][0]
    assert (suspect["id"], suspect["target"], suspect["suggested"]) == ("r50", "low", "high")


def test_coverage_says_when_there_are_too_few_rows(api):
    api.upload("x,y\n0,0.5\n1,1.5\n2,2.5\n", target="y")
    assert "rows" in refusal(api.ask([[1]], coverage=0.9), 422)
