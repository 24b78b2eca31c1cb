"""What the compose file, the distributions and the list of dependencies promise."""

import os
import subprocess
import sys
import tarfile
import zipfile

import polars as pl
import yaml

from bench.servers import Server
from tests.calls import Api
from tests.conftest import ROOT
from tests.learn.tables import table
from vizinho.settings import Settings

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]

WITHOUT_EXTRAS = """
import sys
sys.modules.update(ray=None, psycopg=None)
import pytest, vizinho.server
from vizinho.catalog.cluster.cluster import check_ray
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings
from vizinho.storage import Store

with pytest.raises(InvalidInputError, match="`ray` extra"):
    check_ray(Settings(ray_address="127.0.0.1:6379"))
with pytest.raises(InvalidInputError, match="`postgres` extra"):
    Store("postgresql://127.0.0.1/db")
"""


def test_compose_publishes_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


def test_compose_names_only_settings_that_exist():
    settings = {f"VIZINHO_{name.upper()}" for name in Settings.model_fields}
    assert SERVICES["replica-1"]["environment"].keys() - settings == {"PGPASSWORD"}


def test_the_extras_are_optional_and_their_absence_is_explained():
    subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], check=True)


def built(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=source, check=True)
    [file] = folder.iterdir()
    return file


def test_the_sdist_and_a_wheel_built_from_it_have_the_examples(tmp_path):
    with tarfile.open(built("sdist", ROOT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "unpacked", filter="data")
    [source] = (tmp_path / "unpacked").iterdir()
    with zipfile.ZipFile(built("wheel", source, tmp_path / "wheel")) as wheel:
        for name in ("houses.csv", "mail.csv", "temperatures.csv"):
            content = (ROOT / "examples" / name).read_bytes()
            assert (source / "examples" / name).read_bytes() == content
            assert wheel.read(f"vizinho/console/examples/{name}") == content


def test_the_server_tunes_and_predicts_without_scipy(tmp_path):
    """The tests' environment has SciPy, and numba would use it for any linear algebra."""
    (tmp_path / "scipy.py").write_text("raise ModuleNotFoundError('scipy')")
    server = Server(tmp_path / "server")
    server.env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT / "app")])
    rows = table("regression", 200)
    with server, Api(server.url) as api:
        api.upload(rows.to_dicts(), target="y")
        tuned = api.post("/datasets/data/tune", json={"seconds": 600}).json()
        answer = api.predict(rows.drop("y").to_dicts(), k=20, aggregator="linear", coverage=0.9)
    assert tuned["after"]["rmse"] < 0.8 * tuned["before"]["rmse"]
    assert (rows["y"] - pl.Series(answer["predictions"])).std() < 0.5 * rows["y"].std()
