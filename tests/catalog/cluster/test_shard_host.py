"""Which version a shard answers for. None of this needs Ray."""

import sqlite3
import threading
from contextlib import closing

import numpy as np
import orjson
import pytest

from tests.watching import eventually
from vizinho.catalog import Catalog
from vizinho.catalog.cluster import shard_host
from vizinho.catalog.cluster.shard_host import LoadingError, ShardHost, ShardSpec
from vizinho.catalog.neighbours import SearchRequest
from vizinho.catalog.write import operations
from vizinho.catalog.write.upload import upload_file
from vizinho.errors import StaleError
from vizinho.models.datasets import DatasetChange, RowIds, UploadOptions
from vizinho.models.options import FileOptions
from vizinho.settings import Settings


class Line:
    """Rows along a line, too many to be refitted by every write."""

    def __init__(self, folder):
        self.catalog = Catalog(Settings(data_dir=folder))
        self.is_shut_down = threading.Event()
        self._file = folder / "rows.json"
        upload_file(self.catalog, "line", self._save(range(12_000)), UploadOptions())

    @property
    def now(self):
        return self.catalog.current("line").manifest

    def host(self):
        return ShardHost(ShardSpec.of(self.catalog.settings, self.now, 0), self.is_shut_down.set)

    def append(self, place):
        operations.append(self.catalog, "line", self._save([place]), FileOptions())
        return self.now

    def delete(self, row):
        operations.delete_rows(self.catalog, "line", RowIds(id=[str(row)]))
        return self.now

    def _save(self, places):
        rows = {"features": [[x] for x in places], "targets": [x + 0.5 for x in places]}
        self._file.write_bytes(orjson.dumps(rows))
        return self._file


@pytest.fixture
def line(tmp_path, monkeypatch):
    # Hosts load the latest version when they start, and here nothing more until asked.
    monkeypatch.setattr(shard_host, "FOLLOW_SECONDS", 3600)
    return Line(tmp_path)


def nearest_to_zero(host, manifest):
    def loaded():
        try:
            return host.shard(manifest)
        except LoadingError:
            return None

    return eventually(loaded).search(SearchRequest(np.zeros((1, 1)), 2)).positions[0].tolist()


def test_each_version_answers_with_its_own_rows_in_any_order(line):
    first, host = line.now, line.host()
    eventually(host.memory)
    assert nearest_to_zero(host, first) == [0, 1]
    second, third = line.append(0.5), line.append(0.25)
    assert nearest_to_zero(host, third) == [0, 12_001]
    assert nearest_to_zero(host, second) == [0, 12_000]
    assert nearest_to_zero(host, line.delete(0)) == [12_001, 12_000]
    assert nearest_to_zero(host, first) == [0, 1]


def test_a_version_whose_rows_are_gone_is_stale(line):
    host = line.host()
    eventually(host.memory)
    overtaken = line.append(0.5)
    line.delete(0)
    with pytest.raises(StaleError):
        nearest_to_zero(host, overtaken)


def test_a_version_whose_removal_log_is_gone_is_stale(line):
    host = line.host()
    eventually(host.memory)
    overtaken = line.delete(0)
    operations.change_dataset(line.catalog, "line", DatasetChange(metric="manhattan"))
    with pytest.raises(StaleError):
        nearest_to_zero(host, overtaken)
    assert nearest_to_zero(host, line.now) == [1, 2]


def test_a_host_follows_writes_and_shuts_down_with_its_dataset(line, monkeypatch):
    monkeypatch.setattr(shard_host, "FOLLOW_SECONDS", 0.02)
    host = line.host()
    held = eventually(host.memory)
    line.append(0.5)
    eventually(lambda: host.memory() > held)
    assert not line.is_shut_down.is_set()
    line.catalog.delete("line")
    assert line.is_shut_down.wait(30)


def test_a_host_shuts_down_when_a_backup_of_the_same_version_is_restored(line, monkeypatch):
    monkeypatch.setattr(shard_host, "FOLLOW_SECONDS", 0.02)
    eventually(line.host().memory)
    file = line.catalog.settings.data_dir / "vizinho.db"
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        backup.backup(live)
    assert line.is_shut_down.wait(30)
