"""A server's files as others leave and find them: restored, read-only, or after a stop."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from tests.catalog.in_process import catalog_in, upload
from tests.conftest import ROOT
from tests.read_only import with_read_only
from tests.watching import eventually
from vizinho.catalog.write.precondition import UNCONDITIONAL
from vizinho.storage import copy_datasets


def backup(folder, *labels):
    """Return a database in which `data` has had a version for each label."""
    catalog = catalog_in(folder)
    for label in labels:
        upload(catalog, "data", [{"x": x, "y": label} for x in range(3)], target="y")
    copy_datasets(catalog.settings.store_url, f"sqlite:///{folder}/kept/backup.db")
    catalog.store.close()
    return folder / "kept" / "backup.db"


def restore(source, server):
    with (
        closing(sqlite3.connect(source)) as kept,
        closing(sqlite3.connect(server.data_dir / "vizinho.db")) as live,
    ):
        kept.backup(live)


def readable(folder, words):
    content = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    return [word for word in words if word.encode() in content]


def test_an_online_restore_is_noticed_whatever_its_versions(tmp_path):
    def answer():
        found = api.ask([{"x": 1}], k=1).json()
        return found.get("version"), found.get("predictions")

    with Server(tmp_path / "server") as server, Api(server.url) as api:
        for label in "ab":
            api.upload([{"x": x, "y": label} for x in range(3)], target="y")
        api.upload([{"x": 0, "y": 1}], "other", target="y")
        assert answer() == (2, ["b"])
        for labels in ("cd", "e", "fgh"):
            restore(backup(tmp_path / labels, *labels), server)
            eventually(lambda labels=labels: answer() == (len(labels), [labels[-1]]), seconds=20)
        refusal(api.ask([{"x": 0}], "other"), 404)


def test_a_write_just_after_a_restore_builds_on_the_restored_rows(tmp_path):
    catalog = catalog_in(tmp_path)
    upload(catalog, "data", [{"x": x, "y": "old"} for x in range(9)], target="y")
    restore(backup(tmp_path / "other", "new"), catalog.settings)
    with catalog.editing("data", UNCONDITIONAL) as (snapshot, _):
        assert (snapshot.rows, *snapshot.model.labels.values()) == (3, ["new"])


@pytest.mark.parametrize("workers", [1, 2])
def test_nothing_deleted_is_readable_after_a_clean_stop(tmp_path, workers):
    def table(count, *special):
        plain = [(f"r{n}", n % 97, "abc"[n % 3], "de"[n % 2]) for n in range(count)]
        return "key,x,kind,y\n" + "".join(f"{a},{b},{c},{d}\n" for a, b, c, d in [*special, *plain])

    gone = {word: [f"{word}{part}" for part in "IKL"] for word in ("Quux", "Zorb", "Wimp", "Jynx")}
    rows = {word: (key, 5, kind, label) for word, (key, kind, label) in gone.items()}
    options = {"target": "y", "id": "key"}
    with Server(tmp_path, workers=workers) as server, Api(server.url) as api:
        for name, count in (("small", 300), ("large", 10_100)):
            # The two spellings make a note that quotes them.
            twin = ("twin", 5, "QUUXK", "d")
            api.upload(table(count, rows["Quux"], rows["Zorb"], twin), name, **options)
            ok(api.delete(f"/datasets/{name}/rows", params={"id": ["QuuxI", "twin"]}))
            api.append(table(0, ("ZorbI", 5, "a", "d")), name)
        api.upload(table(9000, rows["Wimp"]), "replaced", **options)
        api.upload(table(10, ("KeptI", 1, "KeptK", "d")), "replaced", **options)
        api.upload(table(9000, rows["Jynx"]), "deleted", **options)
        api.delete("/datasets/deleted")
        assert readable(server.data_dir, ["Jynx"])
    secrets = ["Quux", "QUUX", "quux", "ZorbK", "ZorbL", "Wimp", "Jynx"]
    assert readable(server.data_dir, [*secrets, "KeptK"]) == ["KeptK"]


def test_a_read_only_install_serves_a_read_only_backup(tmp_path):
    import vizinho.server  # noqa: F401  The kernels are compiled, as in the image.

    file, home = backup(tmp_path, "a"), tmp_path / "home"
    home.mkdir()
    server = Server(tmp_path / "server", database_url=f"sqlite:///{file}")
    server.env |= {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_DEBUG_CACHE": "1"}
    server.env["PYTHONUNBUFFERED"] = "1"
    server.command = with_read_only([ROOT / "app", home, file.parent], server.command)
    with server, Api(server.url) as api:
        assert api.predict([{"x": 1}], k=1)["predictions"] == ["a"]
        assert "read-only" in refusal(api.delete("/datasets/data"), 500)
    assert "data loaded" in server.log.read_text()


def test_a_kernel_with_no_cache_and_nowhere_to_write_one_is_compiled(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "steps.py").write_text(
        "from vizinho.kernels import kernel\n@kernel()\ndef twice(x: float): return 2 * x"
    )
    folders = [f"{name}={tmp_path}" for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")]
    code = "from own.steps import twice; print(twice(2))"
    command = with_read_only([tmp_path], ["env", "-C", tmp_path, *folders, sys.executable])
    assert subprocess.check_output([*command, "-c", code]) == b"4.0\n"
