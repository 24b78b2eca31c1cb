"""A client that goes away, and a server that is told to."""

import socket
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from bench.servers import Server
from tests.calls import Api, ok
from tests.system.faults.wire import begin, scratch_files, status, wait_until

TABLE = b"x,label\n0,old\n1,old\n"
OTHER = b"x,label\n0,new\n1,new\n"


@pytest.mark.parametrize(
    "request_line", ["PUT /datasets/data?target=label", "POST /datasets/data/rows"]
)
def test_a_dropped_upload_changes_nothing(api, server, request_line):
    version = api.upload(TABLE, target="label")["version"]
    # What did arrive is a good table, so it must not be mistaken for the whole.
    with begin(server, request_line, len(OTHER) + 100, OTHER):
        wait_until(lambda: scratch_files(server))
    wait_until(lambda: not scratch_files(server))
    assert ok(api.get("/datasets/data"))["version"] == version
    assert "Traceback" not in server.log.read_text()


def test_a_dropped_export_lets_go_of_the_database(api, server):
    features = np.random.default_rng(0).random((6_000, 200))
    api.upload({"features": features.tolist(), "targets": [0, 1] * 3_000})
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            b"GET /datasets/data/rows?format=csv HTTP/1.1\r\nHost: localhost\r\n\r\n"
        )
        assert status(connection) == 200
        api.delete("/datasets/data")
    with closing(sqlite3.connect(server.data_dir / "vizinho.db", timeout=0)) as database:
        # SQLite cannot empty its log while a reader still has the older view.
        wait_until(lambda: not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])


def is_listening(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) == 0


def test_sigterm_lets_requests_finish_and_sigkill_leaves_no_files(tmp_path):
    with Server(tmp_path) as server, Api(server.url) as api:
        with begin(server, "PUT /datasets/lost?target=label", len(TABLE), TABLE[:5]):
            wait_until(lambda: scratch_files(server))
            server.kill()
        server.start()
        assert not scratch_files(server)

        with begin(server, "PUT /datasets/data?target=label", len(TABLE), TABLE[:5]) as upload:
            server.process.terminate()
            wait_until(lambda: not is_listening(server))
            upload.sendall(TABLE[5:])
            assert status(upload) == 201
        server.process.wait(20)
        # A clean stop leaves one file, which is a whole backup.
        assert not (server.data_dir / "vizinho.db-wal").exists()
        server.start()
        assert [dataset["name"] for dataset in ok(api.get("/datasets"))["datasets"]] == ["data"]
        assert "Traceback" not in server.log.read_text()
