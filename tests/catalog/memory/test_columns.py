"""The columns that filters read count in the memory budget."""

import numpy as np
import polars as pl
import pytest

from tests.catalog.in_process import catalog_in, upload
from vizinho.catalog.memory.cache_budget import series_bytes
from vizinho.models.predictions import PredictOptions
from vizinho.query.plan import Plan

NOTE_BYTES = 1000
ROWS = [{"x": x, "note": f"{x:0{NOTE_BYTES}}!", "y": x + 0.5} for x in range(200)]
NOTES_BYTES = len(ROWS) * NOTE_BYTES


def nearest_with_note(snapshot, row):
    plan = Plan(snapshot, PredictOptions(k=1, where={"note": ROWS[row]["note"]}))
    (answer,) = plan.answers(plan.request(np.zeros((1, 1)), {}))
    return answer.outcome.predictions.tolist()


@pytest.mark.parametrize("datasets", [1, 30])
def test_cached_columns_stay_within_the_budget(tmp_path, datasets):
    budget = 12 * NOTES_BYTES
    catalog = catalog_in(tmp_path, memory_budget=budget)
    snapshots = [
        upload(catalog, f"d{n}", ROWS, target="y", ignore=["note"]) for n in range(datasets)
    ]
    for row, snapshot in enumerate(snapshots):
        assert nearest_with_note(snapshot, row) == [row + 0.5]
        assert sum(held.shards.memory() for held in snapshots) <= budget
    assert snapshots[-1].shards.memory() > NOTES_BYTES
    assert nearest_with_note(snapshots[0], 7) == [7.5]


def test_cached_columns_give_way_to_an_upload(tmp_path):
    catalog = catalog_in(tmp_path, memory_budget=12 * NOTES_BYTES)
    filtered = upload(catalog, "filtered", ROWS, target="y", ignore=["note"])
    nearest_with_note(filtered, 0)
    upload(catalog, "large", [{"x": x, "y": 0.5} for x in range(41_000)], target="y")
    assert filtered.shards.memory() < NOTES_BYTES
    assert nearest_with_note(filtered, 7) == [7.5]


def test_an_older_version_that_a_request_still_holds_counts_too(tmp_path):
    catalog = catalog_in(tmp_path, memory_budget=(budget := 12 * NOTES_BYTES))
    versions = []
    for _ in range(15):
        versions.append(upload(catalog, "data", ROWS, target="y", ignore=["note"]))
        assert nearest_with_note(versions[-1], 7) == [7.5]
        assert sum(held.shards.memory() for held in versions) <= budget + NOTES_BYTES


def test_a_short_string_counts_for_its_view():
    assert series_bytes(pl.Series(["a"] * 1000)) >= 16 * 1000
