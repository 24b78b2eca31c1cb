"""When a write fits the encoder again: for a text, and for a column that only varies later."""

import numpy as np
import polars as pl
import pytest

from tests.catalog.in_process import append, catalog_in, upload
from tests.learn.quick_tuning import tune_beside
from vizinho.catalog.write.draft import ALWAYS_REFIT_ROWS, ALWAYS_REFIT_TEXT_ROWS
from vizinho.models.predictions import PredictOptions
from vizinho.query.plan import Plan


def notes(start, stop):
    return [
        {"note": f"case {n} of {n % 7}", "x": n % 5, "y": "ab"[n % 2]} for n in range(start, stop)
    ]


def nearest(snapshot):
    request, _ = Plan(snapshot, PredictOptions(k=9)).read_instances(notes(195, 205))
    found = snapshot.shards.search(request)
    return found.distances.tolist(), found.positions.tolist()


def test_a_text_is_refitted_after_a_tenth_and_every_process_answers_alike(tmp_path):
    writer, replica = catalog_in(tmp_path), catalog_in(tmp_path)
    rows = upload(
        writer, "data", notes(0, ALWAYS_REFIT_TEXT_ROWS - 1), target="y", text=["note"]
    ).rows
    fitted = []
    for added in (1, 1, 18, 1, 1):
        latest = append(writer, "data", notes(rows, rows := rows + added))
        fitted.append(latest.manifest.fitted_rows)
        for other in replica, catalog_in(tmp_path):
            assert nearest(other.current("data")) == nearest(latest)
    assert fitted == [200, 200, 200, 220, 220]


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [
        (0, 1, {}),
        (0, 1, {"scaling": "robust"}),
        (0, None, {"fill": -1}),
        (-999, 1, {"missing": -999, "fill": 0}),
        (None, "v", {"categorical": "flag"}),
        ("2024-01-01", "2024-01-02", {}),
        ([3, 0], [3, 1], {"scaling": "minmax"}),
        ("u", "v", {}),
        ("u", None, {}),
        (False, True, {}),
    ],
)
def test_a_constant_column_counts_as_soon_as_it_varies(api, before, after, options):
    rows = ALWAYS_REFIT_ROWS + 2000
    x = np.random.default_rng(0).normal(size=rows + 500).tolist()
    api.upload([{"x": v, "flag": before, "y": "fine"} for v in x[:rows]], target="y", **options)
    api.append([{"x": v, "flag": after, "y": "fraud"} for v in x[rows:]])
    answer = api.predict([[0.1, after], [0.1, before]])
    assert answer["predictions"] == ["fraud", "fine"]


def test_an_append_says_when_it_fills_a_column_that_was_ignored_as_empty(api):
    api.upload("x,flag,y\n1,,a\n2,,b\n", target="y")
    assert api.append("x,flag,y\n3,,a\n")["notes"] == []
    assert "'flag' has values now" in api.append("x,flag,y\n3,1,a\n")["notes"][0]


@pytest.mark.parametrize(("before", "after"), [(0, 1), ("u", "v")])
def test_a_tuning_counts_a_column_that_was_constant(api, server, before, after):
    x, idle = np.random.default_rng(0).normal(size=(2, 660))
    rows = pl.DataFrame({"x": x, "idle": idle}).with_columns(flag=pl.lit(before), y=x)
    api.upload(rows[:600].write_csv(), target="y")
    assert tune_beside(server).importance
    api.append(rows[600:].with_columns(flag=pl.lit(after)).write_csv())
    new, old = api.predict([[0, 0, after], [0, 0, before]], k=5, neighbors=True)["neighbors"]
    assert min(one["id"] for one in new) >= 600 > max(one["id"] for one in old)
