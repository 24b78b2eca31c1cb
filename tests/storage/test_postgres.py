"""PostgreSQL behind a pooler, and the refusals that waiting does not mend."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

from bench.postgres import PASSWORD
from tests.storage.contents import assert_racing_writers_lose_nothing, put
from tests.storage.pooler import pooler
from tests.watching import eventually
from vizinho.errors import MisconfiguredError, UnavailableError
from vizinho.storage import Store


@pytest.fixture
def pooled(postgres, new_url):
    with pooler(postgres, new_url("postgresql")) as url:
        yield url


def test_writers_behind_a_pooler_take_turns_and_meet_no_error(pooled):
    assert_racing_writers_lose_nothing(pooled)


def test_a_restore_starts_a_generation_and_a_write_does_not(new_url):
    url = new_url("postgresql")
    with closing(Store(url)) as store, psycopg.connect(url, autocommit=True) as owner:
        first = store.generation()
        put(store, "a", b"rows")
        assert store.generation() == first
        owner.execute("TRUNCATE vizinho_datasets")
        assert store.generation() != first


@pytest.mark.parametrize("outage", ["frozen", "stopped"])
def test_an_outage_behind_a_pooler_is_noticed(postgres, pooled, outage):
    def version():
        with suppress(UnavailableError):
            return store.version("a")

    with closing(Store(f"{pooled}?connect_timeout=2")) as store, ThreadPoolExecutor(1) as pool:
        put(store, "a", b"rows")
        assert version() == 1
        with getattr(postgres, outage)():
            assert [pool.submit(version).result(timeout=20) for _ in range(2)] == [None, None]
        assert eventually(version) == 1


@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_refused_connection_names_its_cause(request, new_url, is_pooled):
    url = request.getfixturevalue("pooled") if is_pooled else new_url("postgresql")
    mistakes = {
        url.replace(PASSWORD, "wrong"): "password is wrong",
        url.replace("//vizinho", "//nobody"): "user or the password",
        url.replace(f":{PASSWORD}", ""): "PGPASSWORD",
        f"{url}_absent": "no such database",
        f"{url}?sslmode=require": "TLS",
        f"{url}?no_such_option=1": "invalid option",
    }
    for mistaken, cause in mistakes.items():
        with pytest.raises(MisconfiguredError, match=cause):
            Store(mistaken)


def test_a_missing_right_is_named(new_url):
    url = new_url("postgresql")
    guest = url.replace("//vizinho", "//guest")
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
        owner.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        with pytest.raises(MisconfiguredError, match="permission denied for schema"):
            Store(guest)
        Store(url).close()
        owner.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest")
    with closing(Store(guest)) as store:
        assert store.versions() == {}
        with pytest.raises(MisconfiguredError, match="permission denied for table"):
            put(store, "a", b"rows")
