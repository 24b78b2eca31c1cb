import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bench.postgres import Postgres, programs
from bench.servers import Server
from tests.calls import Api
from vizinho.embedding import Embedder
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings

ROOT = Path(__file__).parents[1]
HOUSES = ROOT / "examples" / "houses.csv"
EMBEDDING_MODEL = Settings.model_fields["embedding_model"].default

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def need(present, what):
    """Skip a test on a machine that lacks something, except in CI, which must have it all."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


@pytest.fixture(scope="session")
def postgres():
    need(programs(), "PostgreSQL")
    with Postgres() as server:
        yield server


def downloaded(file):
    """Return the path of one of the embedding model's files, if it has been fetched."""
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(EMBEDDING_MODEL, file)


@pytest.fixture(scope="session")
def embedding_model():
    """The real default model, which the first run downloads."""
    need(find_spec("onnxruntime"), "The `embed` extra")
    try:
        return Embedder(EMBEDDING_MODEL, threads=1).model()
    except InvalidInputError:
        need(downloaded("onnx/model.onnx"), EMBEDDING_MODEL)
        raise


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public tables beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public tables are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server with default settings, for the tests that need nothing else."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def api(server):
    """A client of that server. The test's datasets are deleted after it."""
    with Api(server.url) as client:
        yield client
        for dataset in client.get("/datasets").json()["datasets"]:
            client.delete(f"/datasets/{dataset['name']}")
