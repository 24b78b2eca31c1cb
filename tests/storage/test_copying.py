"""`vizinho copy`, between each pair of databases."""

from contextlib import closing

import pytest
from sqlalchemy import LargeBinary, literal

from tests.storage.contents import contents, delete, execute, put
from vizinho.errors import ConflictError, DamagedError, NotFoundError
from vizinho.storage import Store, copy_datasets
from vizinho.storage.ddl import chunks


@pytest.fixture
def target_url(url, new_url):
    return new_url("postgresql" if url.startswith("sqlite") else "sqlite")


@pytest.fixture
def target(target_url):
    with closing(Store(target_url)) as opened:
        yield opened


def test_a_copy_has_the_same_contents_and_goes_on_from_the_same_versions(
    store, url, target, target_url
):
    for name in ("b", "b", "a", "gone"):
        put(store, name, name.encode(), b"more")
    delete(store, "gone")
    assert copy_datasets(url, target_url) == ["a", "b"]
    assert contents(target) == contents(store)
    assert put(target, "b") == 3
    assert put(target, "gone") == 3


def test_a_mistyped_source_makes_no_backup(url, tmp_path):
    backup = tmp_path / "backup.db"
    for _ in range(2):
        with pytest.raises(NotFoundError, match=r"no database file|never used"):
            copy_datasets(url, f"sqlite:///{backup}")
    Store(url).close()
    with pytest.raises(NotFoundError, match="no datasets"):
        copy_datasets(url, f"sqlite:///{backup}")
    assert not backup.exists()


def test_a_target_with_datasets_is_left_alone(store, url, target, target_url):
    put(store, "a", b"new")
    put(target, "b", b"old")
    for refused in (target_url, url):
        with pytest.raises(ConflictError, match="has datasets"):
            copy_datasets(url, refused)
    assert target.versions() == {"b": 1}


def test_a_version_that_the_target_has_used_is_not_used_again(store, url, target, target_url):
    for name in ("a", "b"):
        put(store, name, b"new")
    put(target, "b", b"old")
    delete(target, "b")
    with pytest.raises(ConflictError, match="never reused"):
        copy_datasets(url, target_url)
    assert target.versions() == {}


def test_damage_in_the_source_copies_nothing(store, url, target, target_url):
    for name in ("a", "b"):
        put(store, name, b"rows")
    damage = chunks.update().values(data=literal(b"\0\0\0\0rows", LargeBinary))
    execute(store, damage.where(chunks.c.dataset == "b"))
    with pytest.raises(DamagedError, match="'b' is damaged"):
        copy_datasets(url, target_url)
    assert target.versions() == {}
