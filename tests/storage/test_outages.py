"""A PostgreSQL that is away, and one that is only busy."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bench.postgres import PASSWORD
from tests.storage.contents import put
from vizinho.errors import UnavailableError
from vizinho.storage import Store
from vizinho.storage.watchdog import SILENCE_SECONDS


def test_a_database_that_is_away_at_first_is_set_up_when_it_comes(postgres, caplog):
    url = postgres.new_database()
    with postgres.stopped():
        store = Store(url)
        with pytest.raises(UnavailableError):
            store.version("a")
    with closing(store):
        assert store.version("a") is None
        put(store, "a", b"rows")
        with postgres.stopped():
            pass
        # The connections from before the restart cost nobody an error.
        assert (store.version("a"), store.versions()) == (1, {"a": 1})
    assert "unavailable" in caplog.text
    assert PASSWORD not in caplog.text


def test_a_long_wait_for_the_write_lock_is_no_outage(postgres):
    with closing(Store(postgres.new_database())) as store, ThreadPoolExecutor(1) as pool:
        with store.write("a"):
            waiting = pool.submit(put, store, "a", b"rows")
            assert put(store, "another", b"rows") == 1
            time.sleep(1.5 * SILENCE_SECONDS)
            assert not waiting.done()
        assert waiting.result() == 1
