"""Processes that share a database share one memory budget."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.catalog.in_process import append, catalog_in, upload
from vizinho.catalog.write.draft import Draft
from vizinho.catalog.write.upload import upload_file
from vizinho.errors import TooLargeError, UnavailableError
from vizinho.models.datasets import UploadOptions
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


def test_uploads_side_by_side_hold_no_more_than_the_budget(tmp_path, monkeypatch):
    """An ignored column takes no room once it is stored, but all of it is held until then."""
    catalog = catalog_in(tmp_path, memory_budget=ROOM_FOR_ONE)
    (file := tmp_path / "long.csv").write_text("x,note,y\n" + f"1,{'a' * 1000},2\n" * 2000)
    upload(catalog, "small", ROWS[:5], target="y")
    is_holding, may_go_on, finish = threading.Event(), threading.Event(), Draft.finish

    def finish_later(draft):
        if draft.manifest.name == "first":
            is_holding.set()
            may_go_on.wait(30)
        return finish(draft)

    def upload_long(name):
        return upload_file(catalog, name, file, UploadOptions(target="y", ignore=["note"]))

    monkeypatch.setattr(Draft, "finish", finish_later)
    with closing(catalog.store), ThreadPoolExecutor(1) as pool:
        first = pool.submit(upload_long, "first")
        try:
            assert is_holding.wait(30)
            with pytest.raises(UnavailableError, match="Other large writes"):
                upload_long("second")
            assert append(catalog, "small", ROWS[5:6]).rows == 6
        finally:
            may_go_on.set()
        assert first.result()[0].rows == upload_long("second")[0].rows == 2000
