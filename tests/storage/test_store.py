"""What a store promises, on each database."""

from contextlib import closing

import pytest
from sqlalchemy import LargeBinary, literal

from tests.storage.contents import (
    assert_racing_writers_lose_nothing,
    contents,
    delete,
    execute,
    pieces,
    put,
)
from vizinho.errors import ConflictError, DamagedError, InvalidInputError, StaleError
from vizinho.storage import Chunk, Store
from vizinho.storage.ddl import chunks, datasets, store_format


def test_bytes_come_back_in_another_process_s_store(store, url):
    every_byte = bytes(range(256)) * 9000
    put(store, "a", every_byte, b"")
    put(store, "A", b"other")
    with closing(Store(url)) as other:
        assert other.versions() == {"a": 1, "A": 1}
        assert (other.version("a"), other.version("b")) == (1, None)
        assert contents(other)["a"] == (1, b"manifest 1", b"model", [every_byte, b""])


def test_a_write_is_unseen_until_committed_and_gone_if_it_never_is(store):
    put(store, "a", b"old")
    before = contents(store)
    with store.write("a") as writer:
        writer.clear()
        writer.put_manifest(b"new")
        writer.store()
        assert contents(store) == before
        assert store.version("a") == 1
    assert contents(store) == before


def test_a_reader_keeps_its_view_while_the_dataset_is_replaced(store):
    put(store, "a", b"one", b"two")
    with store.read("a") as reader:
        put(store, "a", b"three")
        assert (reader.version, pieces(reader)) == (1, [b"one", b"two"])
    assert store.version("a") == 2


def test_a_writer_reads_its_own_chunks_and_holds_up_no_other_dataset(store):
    put(store, "a", b"one", b"two", b"three")
    with store.write("a") as writer:
        writer.drop_chunk(2)
        writer.put_chunk(Chunk(0, 9, 10, 3), writer.spill(b"new"))
        writer.put_manifest(b"manifest")
        assert put(store, "b", b"rows") == 1
        assert (pieces(writer), writer.last_chunk().number) == ([b"new", b"two"], 1)
        writer.commit()
    assert [rows for *_, rows in contents(store).values()] == [[b"new", b"two"], [b"rows"]]


def test_a_write_is_refused_if_its_dataset_changed_without_the_lock(store):
    put(store, "a", b"one")
    with store.write("a") as writer:
        writer.put_manifest(b"late")
        execute(store, datasets.update().values(version=2))
        with pytest.raises(StaleError):
            writer.commit()
    assert contents(store)["a"][:2] == (2, b"manifest 1")


def test_a_version_is_not_reused_after_a_delete(store):
    put(store, "a", b"one")
    delete(store, "a")
    assert (store.version("a"), store.versions()) == (None, {})
    assert put(store, "a", b"two") == 3


def test_catching_up_reads_only_what_changed(store):
    put(store, "a", b"0-9", b"10-19", b"20-29")
    for removed in (b"first", b"second"):
        with store.write("a") as writer:
            writer.log_removal(removed)
            writer.put_manifest(b"manifest")
            writer.commit()
    with store.read("a") as reader:
        assert [chunk.number for chunk in reader.chunks(from_position=19)] == [1, 2]
        assert reader.removals(after_version=2) == [b"second"]


def test_writers_that_also_race_to_set_up_the_database_lose_nothing(url):
    assert_racing_writers_lose_nothing(url)


def test_damage_is_an_error(store):
    put(store, "a", b"one")
    execute(store, chunks.update().values(data=literal(b"\0\0\0\0one", LargeBinary)))
    with pytest.raises(DamagedError, match="checksum"):
        contents(store)


def test_a_newer_format_is_refused_and_left_alone(store, url):
    put(store, "a", b"one")
    before = contents(store)
    execute(store, store_format.update().values(version=99))
    with pytest.raises(ConflictError, match="format 99"):
        Store(url)
    assert contents(store) == before


@pytest.mark.parametrize(
    "wrong", ["data.db", "mysql://me:secret@localhost/db", "postgresql://me:a@secret@localhost/db"]
)
def test_a_bad_url_is_refused_without_being_repeated(wrong):
    with pytest.raises(InvalidInputError) as refusal:
        Store(wrong)
    assert "secret" not in str(refusal.value)
