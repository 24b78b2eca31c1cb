"""A long write holds up only the writes to its own dataset. It is paused here, never timed."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import pytest

from tests.catalog.in_process import append, catalog_in, upload
from tests.learn.quick_tuning import less_work
from vizinho.catalog.catalog import Catalog
from vizinho.catalog.write import upload as uploading
from vizinho.catalog.write.draft import Draft
from vizinho.catalog.write.precondition import Precondition
from vizinho.errors import PreconditionFailedError, TooLargeError

ROWS = [{"x": x, "y": "ab"[x % 2]} for x in range(8)]
PATIENCE_SECONDS = 60
STEPS = {"reading": (Draft, "add"), "tuning": (uploading, "tune"), "indexing": (Catalog, "_load")}


@pytest.fixture
def pool():
    with ThreadPoolExecutor(3) as threads:
        yield threads


@contextmanager
def paused_after(step, pool, write):
    """Start a write, and keep it at the end of a step for the length of the block."""
    reached, resumed, original = threading.Event(), threading.Event(), getattr(*STEPS[step])

    def pausing(*arguments):
        result = original(*arguments)
        if not reached.is_set():
            reached.set()
            resumed.wait()
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*STEPS[step], pausing)
        started = pool.submit(write)
        try:
            assert reached.wait(PATIENCE_SECONDS)
            yield
        finally:
            resumed.set()
        started.result()


@pytest.mark.parametrize("step", STEPS)
def test_an_upload_holds_up_only_its_own_dataset(tmp_path, pool, step):
    rows = [{"x": x, "y": "ab"[x % 2]} for x in range(60)]
    one, other = catalog_in(tmp_path), catalog_in(tmp_path)
    for name in ("long", "short"):
        upload(one, name, ROWS, target="y")
    write = partial(upload, one, "long", rows, target="y", tune=step == "tuning")
    with less_work(), paused_after(step, pool, write):
        at_first_version = Precondition(frozenset("1"))
        stale = pool.submit(append, other, "long", ROWS, at_first_version)
        for worker in one, other:
            pool.submit(append, worker, "short", ROWS).result(PATIENCE_SECONDS)
        assert one.current("long").manifest.version == 1
    with pytest.raises(PreconditionFailedError):
        stale.result()
    with closing((restarted := catalog_in(tmp_path)).store):
        assert [restarted.current(name).rows for name in ("long", "short")] == [60, 24]


def test_an_index_that_is_being_built_keeps_its_room(tmp_path, pool):
    rows = [{"x": x, "y": 0.5} for x in range(41_000)]
    catalog = catalog_in(tmp_path, memory_budget=3 * 2**20)
    with (
        paused_after("indexing", pool, lambda: upload(catalog, "first", rows, target="y")),
        pytest.raises(TooLargeError),
    ):
        upload(catalog, "second", rows, target="y")
    catalog.delete("first")
    assert upload(catalog, "second", rows, target="y").rows == len(rows)
