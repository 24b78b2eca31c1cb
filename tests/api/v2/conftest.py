import pytest
import tritonclient.http

from tests.conftest import HOUSES


@pytest.fixture
def triton(server, api):
    with tritonclient.http.InferenceServerClient(server.url.removeprefix("http://")) as client:
        yield client


@pytest.fixture
def houses(api):
    return api.upload(HOUSES.read_bytes(), "houses", target="price")
