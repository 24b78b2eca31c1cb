"""Categories of any size and spelling, through uploads and edits."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from tests import oracle
from tests.calls import ok
from tests.catalog import in_process
from tests.learn.quick_tuning import tune_beside
from vizinho.catalog.write import draft, operations
from vizinho.catalog.write.precondition import Precondition
from vizinho.encoding.kinds import category
from vizinho.learn.tuning import Term, Tuning
from vizinho.models.datasets import RowIds
from vizinho.models.options import FileOptions
from vizinho.models.predictions import PredictOptions
from vizinho.query.plan import Plan
from vizinho.search import Metric

TOWNS = [{"town": f"t{n:03}", "y": n + 0.5} for n in range(300) for _ in range(5)]
LARGE = 12_000


def neighbours(api, instance, k, field="id", **options):
    found = api.predict([instance], k=k, neighbors=True, **options)["neighbors"][0]
    return [one[field] for one in found]


def test_each_of_300_towns_has_its_own_price(api):
    assert len(api.upload(TOWNS, target="y")["columns"][0]["values"]) == 128
    answer = api.predict([[f"t{n:03}"] for n in range(300)], k=5)
    assert answer["predictions"] == [n + 0.5 for n in range(300)]
    assert neighbours(api, ["t250"], 6, "distance") == [0] * 5 + [2**0.5]
    assert neighbours(api, ["nowhere"], 2, "distance") == [1, 1]
    assert api.predict([["t250"]], k=5, aggregator="linear")["predictions"] == [250.5]

    evaluation = ok(api.post("/datasets/data/evaluate", json={"k_max": 4}))
    assert max(one["rmse"] for one in evaluation["results"]) < 1e-9
    assert any("nearly copies y: town" in note for note in evaluation["notes"])
    assert ok(api.post("/datasets/data/audit", json={"k": 4}))["rows"] == []
    assert api.predict([["t250"]], k=4, coverage=0.9)["intervals"] == [[250.5, 250.5]]


def test_infrequent_values_take_no_dimension_unless_a_tuning_has_terms(tmp_path):
    catalog = in_process.catalog_in(tmp_path)
    assert in_process.upload(catalog, "towns", TOWNS, target="y").encoder.width == 3
    term = Term(column="town", part="t000", low=0, span=1, ramp=False, loadings={0: 7})
    tuning = Tuning(replaces=Metric(), width=1, terms=[term])
    with catalog.editing("towns", Precondition()) as (before, changes):
        changes.configure(before.configuration._replace(tuning=tuning))
        catalog.publish(changes)
    model = in_process.append(catalog, "towns", TOWNS[:1]).model
    assert model.project(model.encoder.encode_instances([["t000"]])[0])[0, 0] == 7


def one_hot(rows, stored):
    blocks = [
        [[row[c] == value for value in {one[c] for one in stored}] for row in rows] for c in "ab"
    ]
    return np.hstack([[[row["x"]] for row in rows], *blocks])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "minkowski"])
@pytest.mark.parametrize("most_common", [3, 128])
def test_edits_without_a_refit_answer_as_a_full_one_hot(tmp_path, monkeypatch, metric, most_common):
    monkeypatch.setattr(category, "MOST_COMMON", most_common)
    monkeypatch.setattr(draft, "ALWAYS_REFIT_ROWS", 0)
    rng = np.random.default_rng(most_common)

    def rows(count, a_values, b_values):
        drawn = zip(
            rng.integers(a_values, size=count), rng.integers(b_values, size=count), strict=True
        )
        return [
            {"x": rng.normal(), "a": f"a{a}" if a != 6 else None, "b": f"b{b}"} for a, b in drawn
        ]

    stored, catalog = rows(900, 3, 20), in_process.catalog_in(tmp_path)
    options = {"target": "y", "scaling": "none", "metric": metric} | (
        {"p": 3} if metric == "minkowski" else {}
    )
    first = in_process.upload(catalog, "data", [row | {"y": 1.5} for row in stored], **options)
    for step in range(1, 5):
        stored += (added := rows(15, 2 * step + 1, 20 + 5 * step))
        pl.DataFrame(added).with_columns(y=1.5).write_csv(file := tmp_path / "more.csv")
        operations.append(catalog, "data", file, FileOptions())
        operations.delete_rows(catalog, "data", RowIds(id=[str(step)]))
        queries = [*added, *rows(10, 12, 60)]
        allowed = np.array(
            [row["b"] != "b1" and not 1 <= at <= step for at, row in enumerate(stored)]
        )
        vectors = one_hot(stored, stored), one_hot(queries, stored)
        expected = oracle.neighbours(*vectors, 7, metric, 3, allowed)
        # A catalog that starts now reads all that the first has only added to.
        for one in catalog, in_process.catalog_in(tmp_path):
            plan = Plan(one.current("data"), PredictOptions(k=7, where={"b": {"ne": "b1"}}))
            [answer] = plan.answers(plan.read_instances(queries)[0])
            assert plan.snapshot.manifest.fitted_at == first.manifest.fitted_at
            assert_allclose(answer.voters.distances, expected[0], rtol=1e-12)
            assert (answer.voters.positions == expected[1]).all()


def test_a_fit_on_a_sample_meets_what_the_other_rows_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(draft, "SHARDED_FIT_ROWS", 10)
    catalog = in_process.catalog_in(tmp_path)
    rows = [row | {"flag": int(at == 7), "kind": "uv"[at == 9]} for at, row in enumerate(TOWNS)]
    in_process.upload(catalog, "data", rows, target="y")
    with catalog.editing("data", Precondition()) as (snapshot, edit):
        edit.configure(snapshot.configuration.changed({"shards": 2}, snapshot.table, snapshot.rows))
        encoded, notes = edit.finish().model.encoder.encode_instances(rows)
    assert (len(np.unique(encoded, axis=0)), notes) == (302, [])


def test_a_tuning_keeps_rare_and_new_values_apart(api, server):
    rng = np.random.default_rng(0)
    towns, x = rng.integers(1500, size=LARGE), rng.normal(size=(LARGE, 4))
    y = 2 * rng.normal(size=1500)[towns] + x[:, 0]
    rows = pl.DataFrame(x).with_columns(town=pl.Series([f"t{n}" for n in towns]), y=y)
    api.upload(rows.write_csv(), target="y")
    tuned = tune_beside(server)
    assert tuned.after.rmse < tuned.before.rmse
    api.append([{**rows.row(0, named=True), "town": town} for town in ("new", "newer")])
    for town, row in (rows["town"][0], 0), ("new", LARGE), ("newer", LARGE + 1):
        instance = [*x[0], town]
        assert neighbours(api, instance, 1) == [row]
        nearest, second = neighbours(api, instance, 2, "distance")
        assert nearest == 0 < second


@pytest.mark.parametrize("count", [4, LARGE])
def test_a_word_in_another_case_is_the_same_category_and_class(api, count):
    rows = [{"brand": "Shell", "y": "spam"}, {"brand": "Esso", "y": "ham"}] * (count // 2)
    uploaded = api.upload([{"brand": "shell", "y": "Spam"}, *rows], target="y")
    assert "In 'brand', 'shell' counted as 'Shell'" in uploaded["notes"]
    assert "In 'y', 'Spam' counted as 'spam'" in uploaded["notes"]
    appended = api.append([{"brand": "SHELL", "y": "SPAM"}] * 5)
    assert appended["notes"] == [
        "In 'brand', 'SHELL' counted as 'Shell'",
        "In 'y', 'SPAM' counted as 'spam'",
    ]
    assert appended["columns"][0]["values"] == ["Esso", "Shell"]

    shells = count // 2 + 6
    for brand in "Shell", "SHELL", "sHELL":
        answer = api.predict([[brand]], k=shells, probabilities=True)
        assert answer["probabilities"] == [{"spam": 1}]
        assert set(neighbours(api, [brand], shells, "distance")) == {0}
        for where in {"brand": brand}, {"brand": [brand, "BP"]}, {"y": "SPAM"}:
            assert set(neighbours(api, ["Esso"], shells, "target", where=where)) == {"spam"}
        assert neighbours(api, [brand], 1, "target", where={"brand": {"ne": brand}}) == ["ham"]
    stored = ok(api.get("/datasets/data/rows", params={"id": [0, count + 1]}))["rows"]
    assert stored == [{"brand": "shell", "y": "Spam"}, {"brand": "SHELL", "y": "SPAM"}]


def test_codes_in_another_case_stay_apart(api):
    notes = api.upload("gene,y\nAa,B\naa,b\nAa,B\naa,b\n", target="y")["notes"]
    assert "In 'gene', letter case tells values apart: 'Aa', 'aa'" in notes
    assert api.predict([["Aa"], ["aa"]], k=2)["predictions"] == ["B", "b"]
    assert neighbours(api, ["Aa"], 2, where={"gene": "aa"}) == [1, 3]
