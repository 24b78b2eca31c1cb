"""Stored data that this release cannot read."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from vizinho.storage import Store

TABLE = "x,label\n0,low\n9,high\n"
DAMAGES = {
    "altered": "UPDATE vizinho_chunks SET data = CAST(replace(data, 'high', 'hugh') AS BLOB)",
    "cut": "UPDATE vizinho_chunks SET data = substr(data, 1, 50)",
    "lost": "DELETE FROM vizinho_chunks",
    "miscounted": "UPDATE vizinho_chunks SET rows = 99",
    "no-model": "DELETE FROM vizinho_models",
    "text": "UPDATE vizinho_datasets SET manifest = 'junk'",
    "zeroed": "UPDATE vizinho_models SET data = zeroblob(4)",
}


def execute(server, statement):
    with closing(sqlite3.connect(server.data_dir / "vizinho.db")) as database, database:
        database.execute(statement)


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """A client of a server that started on a database with one dataset for each damage."""
    with Server(tmp_path_factory.mktemp("damaged")) as server, Api(server.url) as api:
        for name in [*DAMAGES, "sound", "later"]:
            api.upload(TABLE, name, target="label")
        server.stop()
        for name, statement in DAMAGES.items():
            execute(server, f"{statement} WHERE dataset = '{name}'")
        server.start()
        execute(server, f"{DAMAGES['cut']} WHERE dataset = 'later'")
        yield api


@pytest.mark.parametrize("name", DAMAGES)
def test_a_damaged_dataset_says_so_and_the_others_serve(damaged, name):
    rows = f"/datasets/{name}/rows"
    for response in damaged.ask([[8]], name), damaged.get(rows), damaged.post(rows, content=TABLE):
        assert refusal(response, 500).count(f"'{name}' is damaged") == 1
    listed = {dataset["name"]: dataset for dataset in ok(damaged.get("/datasets"))["datasets"]}
    assert "damaged" in listed[name]["error"]
    assert damaged.predict([[8]], "sound", k=1)["predictions"] == ["high"]

    if name in ("cut", "text"):
        assert damaged.delete(f"/datasets/{name}").status_code == 204
    damaged.upload(TABLE, name, target="label")
    assert damaged.predict([[8]], name, k=1)["predictions"] == ["high"]


def test_damage_under_a_loaded_dataset_is_told_to_those_who_read_it(damaged):
    assert damaged.predict([[8]], "later", k=1)["predictions"] == ["high"]
    rows = "/datasets/later/rows"
    for response in damaged.get(rows, params={"format": "csv"}), damaged.post(rows, content=TABLE):
        assert "'later' is damaged" in refusal(response, 500)


@pytest.mark.parametrize("fault", ["newer", "damaged"])
def test_a_store_that_cannot_be_read_is_refused_and_untouched(tmp_path, fault):
    server = Server(tmp_path)
    file = server.data_dir / "vizinho.db"
    Store(f"sqlite:///{file}").close()
    if fault == "newer":
        execute(server, "UPDATE vizinho_format SET version = 99")
    else:
        file.write_bytes(b"not a database" * 100)
    before = file.read_bytes()
    command = [*server.command, "--port", str(server.port)]
    ended = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=120)
    assert ended.returncode != 0
    assert fault in ended.stderr
    assert "Traceback" not in ended.stderr
    assert file.read_bytes() == before
