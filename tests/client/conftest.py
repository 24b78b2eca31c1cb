import pytest

from tests.conftest import HOUSES
from vizinho import Client


@pytest.fixture
def client(server, api):
    with Client(server.url) as client:
        yield client


@pytest.fixture
def houses(client):
    return client.upload("houses", HOUSES, target="price")
