"""Which version a shard answers for, and how answers merge. None of this needs Ray."""

import threading

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from tests import oracle
from tests.watching import eventually
from vizinho.catalog import Catalog
from vizinho.catalog.cluster import shard_host as keeper
from vizinho.catalog.cluster.cluster import merge
from vizinho.catalog.cluster.shard_host import Keeper, LoadingError, Post
from vizinho.catalog.write import operations
from vizinho.errors import StaleError
from vizinho.models.datasets import SettingsChange, UploadOptions
from vizinho.models.options import FileOptions
from vizinho.predict import Voters
from vizinho.settings import Settings


class Line:
    """Rows along a line, too many to be refitted by every write."""

    def __init__(self, folder):
        self.catalog = Catalog(Settings(data_dir=folder))
        self.retired = threading.Event()
        self._file = folder / "rows.json"
        operations.upload(self.catalog, "line", self._save(range(12_000)), UploadOptions())

    @property
    def now(self):
        return self.catalog.current("line").manifest

    def keeper(self):
        url = SecretStr(self.catalog.settings.store_url)
        return Keeper(Post(url, self.now, 0, True, 1), self.retired.set)

    def append(self, place):
        operations.append(self.catalog, "line", self._save([place]), FileOptions())
        return self.now

    def delete(self, row):
        operations.delete_rows(self.catalog, "line", [str(row)])
        return self.now

    def _save(self, places):
        rows = {"features": [[x] for x in places], "targets": [x + 0.5 for x in places]}
        self._file.write_bytes(orjson.dumps(rows))
        return self._file


@pytest.fixture
def line(tmp_path, monkeypatch):
    # Keepers load the latest version when they start, and here nothing more until asked.
    monkeypatch.setattr(keeper, "FOLLOW_SECONDS", 3600)
    return Line(tmp_path)


def nearest_to_zero(kept, manifest):
    def loaded():
        try:
            return kept.shard(manifest)
        except LoadingError:
            return None

    return eventually(loaded).search(np.zeros((1, 1)), 2).positions[0].tolist()


def test_each_version_answers_with_its_own_rows_in_any_order(line):
    first, kept = line.now, line.keeper()
    eventually(kept.memory)
    assert nearest_to_zero(kept, first) == [0, 1]
    second, third = line.append(0.5), line.append(0.25)
    assert nearest_to_zero(kept, third) == [0, 12_001]
    assert nearest_to_zero(kept, second) == [0, 12_000]
    assert nearest_to_zero(kept, line.delete(0)) == [12_001, 12_000]
    assert nearest_to_zero(kept, first) == [0, 1]


def test_a_version_whose_rows_are_gone_is_stale(line):
    kept = line.keeper()
    eventually(kept.memory)
    overtaken = line.append(0.5)
    line.delete(0)
    with pytest.raises(StaleError):
        nearest_to_zero(kept, overtaken)


def test_a_version_whose_removal_log_is_gone_is_stale(line):
    kept = line.keeper()
    eventually(kept.memory)
    overtaken = line.delete(0)
    operations.change_settings(line.catalog, "line", SettingsChange(metric="manhattan"))
    with pytest.raises(StaleError):
        nearest_to_zero(kept, overtaken)
    assert nearest_to_zero(kept, line.now) == [1, 2]


def test_a_keeper_follows_writes_and_retires_with_its_dataset(line, monkeypatch):
    monkeypatch.setattr(keeper, "FOLLOW_SECONDS", 0.02)
    kept = line.keeper()
    held = eventually(kept.memory)
    line.append(0.5)
    eventually(lambda: kept.memory() > held)
    assert not line.retired.is_set()
    line.catalog.delete("line")
    assert line.retired.wait(30)


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 6), st.integers(1, 50))
def test_merged_shards_equal_one_search(seed, count, shards, k):
    random = np.random.default_rng(seed)
    rows, queries = random.integers(0, 3, (count, 2)), random.integers(0, 3, (4, 2))
    owner = random.integers(0, shards, count)

    def search(allowed):
        distances, found = oracle.neighbours(rows, queries, k, allowed=allowed)
        return Voters(distances, found, -found, offsets=rows[found] - queries[:, None])

    merged = merge([search(owner == shard) for shard in np.unique(owner)], k)
    np.testing.assert_equal(tuple(merged), tuple(search(None)))
