import pytest

from bench.servers import Server


@pytest.fixture(scope="package")
def pair(tmp_path_factory):
    """A server with two workers."""
    with Server(tmp_path_factory.mktemp("pair"), workers=2) as running:
        yield running
