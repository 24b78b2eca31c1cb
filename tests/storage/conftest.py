from contextlib import closing

import pytest

from vizinho.storage import Store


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
