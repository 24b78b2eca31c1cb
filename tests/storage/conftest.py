import os
from contextlib import closing

import pytest

from bench.postgres import Postgres, programs
from vizinho.storage import Store


def need(present, what):
    """Skip a test on a machine that lacks something, except in CI, which must have it all."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def postgres():
    need(programs(), "PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture
def new_url(request, tmp_path_factory):
    """Make the URL of an empty database of either kind."""

    def make(kind):
        if kind == "sqlite":
            return f"sqlite:///{tmp_path_factory.mktemp('store')}/vizinho.db"
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
        request.addfinalizer(lambda: postgres.drop_database(url))
        return url

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, new_url):
    return new_url(request.param)


@pytest.fixture
def store(url):
    with closing(Store(url)) as opened:
        yield opened
