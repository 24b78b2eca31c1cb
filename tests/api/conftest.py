import pytest

from bench.servers import Server
from tests.calls import Api


@pytest.fixture(scope="session")
def keyed(tmp_path_factory):
    """The URL of a server with both keys, two allowed origins and a public dataset."""
    keys = {
        "api_key": "everything",
        "predict_key": "little",
        "cors_origins": "https://app.example/, http://b.example",
    }
    with Server(tmp_path_factory.mktemp("keyed"), **keys) as server:
        with Api(server.url, "everything") as owner:
            owner.upload("x,y\n1,0\n9,1\n", target="y", public=True)
        yield server.url
