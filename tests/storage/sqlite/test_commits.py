"""The commit count, which spares a request the query for its version."""

from vizinho.storage import Store
from vizinho.storage.sqlite.commits import CommitCount


def test_a_known_version_never_outlives_another_stores_commit(tmp_path):
    url = f"sqlite:///{tmp_path}/db"
    reader, writer = Store(url), Store(url)
    for version in (1, 2):
        with writer.write("a") as writing:
            writing.put_manifest(b"{}")
            writing.commit()
            assert reader.known_version("a") is None
        assert reader.known_version("a") is None
        assert reader.version("a") == reader.known_version("a") == version


def test_the_commit_count_is_mended_after_a_writer_died_mid_commit(tmp_path):
    Store(f"sqlite:///{tmp_path}/db")
    count = CommitCount(tmp_path / "db.commits")
    count.begin()
    assert count.settled() is None
    Store(f"sqlite:///{tmp_path}/db")
    assert count.settled() is not None
