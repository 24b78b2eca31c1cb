"""What becomes of a SQLite database's files: links, backups and deleted rows."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.read_only import with_read_only
from tests.storage.contents import contents, delete, execute, put
from tests.watching import eventually
from vizinho.storage import Chunk, Store, copy_datasets
from vizinho.storage.ddl import chunks, store_format
from vizinho.storage.sqlite.served import CHECKPOINT_BYTES


def url_of(file):
    return f"sqlite:///{file}"


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def holds(folder, secret):
    return any(secret in content for content in files(folder).values())


@pytest.fixture
def live(tmp_path):
    with closing(Store(url_of(tmp_path / "live" / "db"))) as store:
        put(store, "a", b"rows")
        yield store


@pytest.fixture(params=["copy", "copied with its log"])
def backup(request, live, tmp_path):
    """A backup, alone in a folder whose name means something in a URI."""
    file = tmp_path / "back up #1" / "db"
    if request.param == "copy":
        copy_datasets(url_of(tmp_path / "live" / "db"), url_of(file))
        assert files(file.parent).keys() == {"db"}
    else:
        file.parent.mkdir()
        for name in ("db", "db-wal"):
            shutil.copy(tmp_path / "live" / name, file.parent)
    return file


@pytest.mark.parametrize("is_read_only", [False, True])
def test_a_backup_is_restored_and_stays_as_it_was(live, backup, tmp_path, is_read_only):
    before, restored = files(backup.parent), url_of(tmp_path / "restored")
    command = [sys.executable, "-m", "vizinho", "copy", url_of(backup), restored]
    subprocess.run(
        with_read_only([backup.parent], command) if is_read_only else command, check=True
    )
    assert files(backup.parent) == before
    with closing(Store(restored)) as store:
        assert contents(store) == contents(live)


def test_a_linked_database_has_its_log_emptied(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with closing(Store(url_of(tmp_path / "link"))) as store:
        for name in "abc":
            put(store, name, bytes(CHECKPOINT_BYTES))
        eventually(lambda: (tmp_path / "real-wal").stat().st_size < CHECKPOINT_BYTES, seconds=20)
        with closing(Store(url_of(tmp_path / "real"))) as other:
            assert other.version("a") == 1
            assert put(store, "a", b"rows") == other.version("a") == 2


def test_commits_ask_for_a_full_flush(live):
    with live._database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


@pytest.fixture
def from_dump(live, tmp_path):
    with (
        closing(sqlite3.connect(tmp_path / "live" / "db")) as source,
        closing(sqlite3.connect(tmp_path / "db")) as target,
    ):
        target.executescript("\n".join(source.iterdump()))
    return url_of(tmp_path / "db")


def test_a_database_restored_from_a_dump_takes_a_copy_as_its_first_write(from_dump):
    with closing(Store(from_dump)) as store:
        with store.write("b") as writer, store.read("a") as reader:
            writer.copy_contents(reader)
            writer.put_manifest(reader.manifest())
            writer.commit()
        assert store.versions() == {"a": 1, "b": 1}


def test_a_database_restored_from_a_dump_takes_large_deletes(from_dump, tmp_path):
    store = Store(from_dump)
    put(store, "b", bytes(2 * CHECKPOINT_BYTES))
    with store.read("b"):
        delete(store, "b")
    put(store, "a", b"other rows")
    store.close(erase=True)
    assert (tmp_path / "db").stat().st_size < CHECKPOINT_BYTES


@pytest.mark.parametrize("seed", range(3))
def test_no_removed_chunk_outlives_a_crash_and_then_a_clean_stop(tmp_path, seed):
    draw, store = random.Random(seed), Store(url_of(tmp_path / "db"))
    for number in range(60):
        with store.write("a") as writer:
            if doomed := [chunk for chunk in writer.chunks() if chunk.size]:
                writer.drop_chunk(doomed[0].number)
                writer.log_removal(b"")
            for is_secret, word in enumerate([b"public", b"secret"]):
                place = 2 * number + is_secret
                if number < 59 or not is_secret:
                    data = word * draw.choice([10, 300, draw.randrange(10_000)])
                    writer.put_chunk(Chunk(place, place, 1, is_secret), writer.spill(data))
            writer.put_manifest(b"manifest")
            writer.put_model(b"model")
            writer.commit()
    before = contents(store)
    store.close()
    Store(url_of(tmp_path / "db")).close(erase=True)
    assert not holds(tmp_path, b"secret")
    erased = files(tmp_path)
    store = Store(url_of(tmp_path / "db"))
    assert contents(store) == before
    store.close(erase=True)
    assert files(tmp_path) == erased


def test_what_format_1_left_in_free_pages_is_erased(tmp_path):
    with closing(Store(url_of(tmp_path / "db"))) as store:
        put(store, "a", b"secret" * 20_000)
        execute(store, chunks.delete())
        execute(store, store_format.update().values(version=1))
    assert holds(tmp_path, b"secret")
    Store(url_of(tmp_path / "db")).close(erase=True)
    assert not holds(tmp_path, b"secret")
    with closing(Store(url_of(tmp_path / "db"))) as store:
        assert store.format_version() == 1
