"""A database that an earlier release wrote still opens, and answers as it did.

`python -m tests.system.test_stored_format` writes the files for the current format. Once a
format has been released, its files never change: they stand for users' databases.
"""

import json
import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from bench.servers import Server
from tests.calls import Api, ok
from tests.system.stored_databases import FOLDER, restore
from vizinho.storage import Store, copy_datasets
from vizinho.storage.ddl import FORMAT_VERSION

FORMATS = sorted(int(file.stem.removeprefix("format-")) for file in FOLDER.glob("*.sql"))
KINDS = """code;area;city;built;at;advert;memo;weight;grade
a;1.080,5;Natal;25/01/2020;[1, 2];sunny flat by the sea;x;1;good
b;55,25;Recife;13/02/2021;[3, 4];dark flat on a busy road;y;2;poor
c;-200;;14/02/2021;[5, 6];sunny house with a garden;;1;good
d;70;Natal;;[7, 8];small room on a busy road;z;0,5;poor
"""
KINDS_OPTIONS = {"id": "code", "text": "advert", "ignore": "memo", "row_weight": "weight"}
MEASURES = ("distance", "weight")
INSTANCES = {
    "kinds": {
        "area": "60,5",
        "city": "Natal",
        "built": "02/01/2021",
        "at": [2, 2],
        "advert": "sea",
    },
    "tuned": {"signal": 0.37, "noise": 0.5},
    "vectors": [3, 4],
    # From format 2 on.
    "shops": {"code": "007", "street": "ROAD 140", "load": "12 kg", "opens": "07:30"},
    "visits": {"day": "2024-03-09", "dose": 2.5},
    "points": [1, 1],
}


def fill(api):
    api.upload(KINDS, "kinds", target="grade", missing="-200", **KINDS_OPTIONS)
    ok(api.delete("/datasets/kinds/rows", params={"id": "b"}))
    draw = random.Random(0).random
    points = [(round(draw(), 3), round(draw(), 3)) for _ in range(150)]
    api.upload([{"signal": x, "noise": z, "y": x * x} for x, z in points], "tuned", target="y")
    assert ok(api.post("/datasets/tuned/tune"))["importance"]
    vectors = {"features": [[1, 0], [0, 2], [1, 1]], "targets": [True, False, True]}
    api.upload(vectors, "vectors", metric="cosine", weights="distance")
    # Units, a category too wide for dense coordinates, and codes that were first read as numbers.
    shops = [f"{n % 9},Road {n % 150},{n % 31} kg,{n % 4 + 6}:15,{n % 7}.5" for n in range(450)]
    api.upload("\n".join(["code,street,load,opens,y", *shops]), "shops", target="y", public="load")
    api.append(
        [{"code": "007", "street": "road 140", "load": 12, "opens": "7:00", "y": 9}], "shops"
    )
    api.configure("shops", categorical=["code"])
    visits = [
        f"P{n % 6},2024-03-{n + 1:02},{n % 5},{n}.5,{['ill', 'well'][n % 2]}" for n in range(12)
    ]
    roles = {"target": ["state", "level"], "time": "day", "positive": "well"}
    table = "\n".join(["patient,day,dose,level,state", *visits])
    api.upload(table, "visits", column_weights='{"dose": 2}', **roles)
    api.upload({"features": [[1, 0], [0, 2], [3, 1]]}, "points", task="none")


def answers(api):
    found = {}
    for name in (stored["name"] for stored in ok(api.get("/datasets"))["datasets"]):
        shown, asked = ok(api.get(f"/datasets/{name}")), [INSTANCES[name]]
        if shown["task"] == "none":
            answer = ok(api.post(f"/datasets/{name}/neighbors", json={"instances": asked, "k": 3}))
        else:
            answer = api.predict(asked, name, k=3, neighbors=True)
        found[name] = {
            "version": answer["version"],
            "settings": shown["settings"],
            **{role: shown[role] for role in ("targets", "group", "time") if role in shown},
            "rows": ok(api.get(f"/datasets/{name}/rows", params={"limit": 3}))["rows"],
            "neighbors": [
                [
                    one["id"],
                    one.get("target"),
                    *(f"{one[key]:.9g}" for key in MEASURES if key in one),
                ]
                for one in answer["neighbors"][0]
            ],
        }
    return found


def stored_answers(version):
    return json.loads((FOLDER / f"format-{version}.json").read_text())


def format_of(file):
    with closing(Store(f"sqlite:///{file}", "read")) as store:
        return store.format_version()


def test_every_format_has_its_files():
    assert list(range(1, FORMAT_VERSION + 1)) == FORMATS


@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_database_answers_as_it_did_and_only_a_write_changes_it(tmp_path, version):
    server = Server(tmp_path)
    file = restore(version, server.data_dir / "vizinho.db")
    before = file.read_bytes()
    expected = stored_answers(version)
    with server, Api(server.url) as api:
        assert answers(api) == expected
        assert api.post("/datasets/kinds/rows", content="no,such\n1,2\n").is_client_error
    assert file.read_bytes() == before
    with server, Api(server.url) as api:
        for name, stored in expected.items():
            assert api.append(stored["rows"], name)["version"] == stored["version"] + 1
            assert format_of(file) == FORMAT_VERSION


@pytest.mark.parametrize("version", FORMATS)
def test_a_copy_has_its_sources_format_and_leaves_it_alone(tmp_path, version):
    source, target = restore(version, tmp_path / "source.db"), tmp_path / "target.db"
    before = source.read_bytes()
    copied = copy_datasets(f"sqlite:///{source}", f"sqlite:///{target}")
    assert copied == sorted(stored_answers(version))
    assert source.read_bytes() == before
    assert format_of(target) == version


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    stem = FOLDER / f"format-{FORMAT_VERSION}"
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        with Api(server.url) as api:
            fill(api)
            stem.with_suffix(".json").write_text(json.dumps(answers(api), indent=1) + "\n")
        with closing(sqlite3.connect(server.data_dir / "vizinho.db")) as database:
            stem.with_suffix(".sql").write_text("\n".join(database.iterdump()) + "\n")
