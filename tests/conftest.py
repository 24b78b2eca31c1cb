import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bench.postgres import Postgres, programs
from bench.servers import Server
from tests.calls import Api

ROOT = Path(__file__).parents[1]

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
