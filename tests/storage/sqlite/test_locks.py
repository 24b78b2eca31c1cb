"""The files that make a dataset's writes take turns."""

from contextlib import closing

from tests.storage.contents import delete, put
from vizinho.storage import Store


def test_no_lock_file_outlives_its_write(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/db")) as store:
        put(store, "kept", b"rows")
        put(store, "deleted", b"rows")
        delete(store, "deleted")
        with store.write("never committed"):
            assert len(list((tmp_path / "db.locks").iterdir())) == 1
    assert not list((tmp_path / "db.locks").iterdir())
