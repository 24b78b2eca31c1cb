"""Processes that share a database share one memory budget."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.catalog.in_process import catalog_in, upload
from vizinho.errors import TooLargeError
from vizinho.storage import Writer

ROWS = [{"x": x, "y": 0.5} for x in range(41_000)]
ROOM_FOR_ONE = 3 * 2**20


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_two_workers_do_not_both_take_the_last_room(tmp_path, request, monkeypatch, database):
    url = f"sqlite:///{tmp_path}/shared.db"
    if database == "postgres":
        url = request.getfixturevalue("postgres").new_database()
    both, commit = threading.Barrier(2), Writer.commit

    def commit_together(writer):
        with suppress(threading.BrokenBarrierError):
            both.wait(1)
        commit(writer)

    def admits(name):
        (tmp_path / name).mkdir()
        catalog = catalog_in(tmp_path / name, database_url=url, memory_budget=ROOM_FOR_ONE)
        with closing(catalog.store), suppress(TooLargeError):
            return bool(upload(catalog, name, ROWS, target="y"))
        return False

    monkeypatch.setattr(Writer, "commit", commit_together)
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(admits, "ab")) == [False, True]
