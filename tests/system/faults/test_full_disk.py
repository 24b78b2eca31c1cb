"""With no room to write, the last version still serves, and a delete makes room."""

import io
import resource
import shutil
import subprocess
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal

MIB = 2**20
SMALL = "x,label\n0,low\n9,high\n"


def table(mebibytes):
    """Return a file that takes about that much room, both as it is and when stored."""
    features = np.random.default_rng(0).random((int(mebibytes * 128), 1024))
    rows = pl.DataFrame({"features": features, "label": np.arange(len(features)) % 2})
    return rows.write_ipc(None).getvalue()


def put(api, name, content):
    return api.put(f"/datasets/{name}", params={"target": "label"}, content=content)


def assert_still_serves(api):
    assert api.predict([[8]], k=1)["predictions"] == ["high"]
    assert ok(api.get("/datasets/data/rows"))["total"] == 2
    export = api.get("/datasets/data/rows", params={"format": "parquet"})
    assert pl.read_parquet(io.BytesIO(export.content))["label"].to_list() == ["low", "high"]
    ok(api.get("/health"))


def fill(folder):
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


@pytest.fixture
def small_disk(tmp_path):
    """A server whose data folder is a file system of 24 MiB."""
    server = Server(tmp_path)
    server.data_dir.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", server.data_dir]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    try:
        with server:
            yield server
    finally:
        subprocess.run(["umount", "--lazy", server.data_dir], check=True)


def test_a_full_disk(small_disk):
    with Api(small_disk.url) as api:
        ok(put(api, "first", table(5)))
        ok(put(api, "second", table(4)))
        ok(put(api, "data", SMALL))
        # No room for the body; for the log; for the log and then the database file.
        for mebibytes in (20, 9, 5.5):
            assert "disk is full" in refusal(put(api, "data", table(mebibytes)), 507)
            assert_still_serves(api)
        ok(put(api, "fits", table(1)))

        fill(small_disk.data_dir)
        refusal(api.post("/datasets/data/rows", content=SMALL), 507)
        assert_still_serves(api)
        for end in small_disk.kill, small_disk.stop:
            end()
            fill(small_disk.data_dir)
            small_disk.start()
            assert_still_serves(api)

        # Later pages have to move into its place before the file can shrink.
        assert api.delete("/datasets/first").status_code == 204
        ok(put(api, "third", table(1.5)))
        assert ok(api.get("/datasets/second/rows", params={"offset": 511}))["ids"] == [511]


def test_a_dataset_deleted_on_a_full_disk_is_erased_without_room_to_rebuild(small_disk):
    with Api(small_disk.url) as api:
        ok(put(api, "secret", "x,label\n" + "".join(f"{n},hidden{n % 9}\n" for n in range(9000))))
        ok(put(api, "kept", table(5)))
        ok(put(api, "data", SMALL))
        fill(small_disk.data_dir)
        assert api.delete("/datasets/secret").status_code == 204
        small_disk.stop()
        files = [file for file in small_disk.data_dir.rglob("*") if file.is_file()]
        assert not any(b"hidden" in file.read_bytes() for file in files)
        assert "until the next stop" in small_disk.log.read_text()
        small_disk.start()
        assert_still_serves(api)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_file_size_limit(api, server):
    ok(put(api, "data", SMALL))
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    limit = server.log.stat().st_size + 2 * MIB
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, limits[1]))
    # The first body fails as it arrives. The second takes half the room until it is stored.
    singles = pl.read_ipc(table(limit / MIB * 1.9)).cast({"features": pl.Array(pl.Float32, 1024)})
    try:
        refusal(put(api, "data", table(limit / MIB + 1)), 507)
        refusal(put(api, "data", singles.write_ipc(None).getvalue()), 507)
        assert_still_serves(api)
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    assert api.append(SMALL)["rows"] == 4
