"""A client that goes away, and a server that is told to."""

import json
import socket
import sqlite3
import time
from contextlib import ExitStack, closing
from http.client import HTTPResponse

import numpy as np
import pytest

from bench.servers import Server
from tests.calls import Api, ok
from tests.system.faults.wire import begin, scratch_files, status
from tests.watching import eventually, is_listening
from vizinho.api.connections import STALL_SECONDS_AT_SHUTDOWN

TABLE = b"x,label\n0,old\n1,old\n"
OTHER = b"x,label\n0,new\n1,new\n"


@pytest.mark.parametrize(
    "request_line", ["PUT /datasets/data?target=label", "POST /datasets/data/rows"]
)
def test_a_dropped_upload_changes_nothing(api, server, request_line):
    version = api.upload(TABLE, target="label")["version"]
    # What did arrive is a good table, so it must not be mistaken for the whole.
    with begin(server, request_line, len(OTHER) + 100, OTHER):
        eventually(lambda: scratch_files(server))
    eventually(lambda: not scratch_files(server))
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
        eventually(lambda: not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])


def test_sigterm_lets_requests_finish_and_sigkill_leaves_no_files(tmp_path):
    with Server(tmp_path) as server, Api(server.url) as api:
        with begin(server, "PUT /datasets/lost?target=label", len(TABLE), TABLE[:5]):
            eventually(lambda: scratch_files(server))
            server.kill()
        server.start()
        assert not scratch_files(server)

        with begin(server, "PUT /datasets/data?target=label", len(TABLE), TABLE[:5]) as upload:
            server.process.terminate()
            eventually(lambda: not is_listening(server.port))
            upload.sendall(TABLE[5:])
            assert status(upload) == 201
        server.process.wait(20)
        # A clean stop leaves one file, which is a whole backup.
        assert not (server.data_dir / "vizinho.db-wal").exists()
        server.start()
        assert [dataset["name"] for dataset in ok(api.get("/datasets"))["datasets"]] == ["data"]
        assert "Traceback" not in server.log.read_text()


def test_sigterm_waits_for_a_slow_reader_but_not_for_stalled_clients(tmp_path):
    def asking(request_line, body=b""):
        connection = clients.enter_context(socket.socket())
        connection.settimeout(60)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**14)
        connection.connect(("127.0.0.1", server.port))
        head = f"{request_line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)
        (response := HTTPResponse(connection)).begin()
        assert response.status == 200
        return clients.enter_context(response)

    table = "x,note,label\n" + "".join(f"{x},{x:x<10000},{x % 2}\n" for x in range(1000))
    asked = {"dataset": "data", "instances": [[0]] * 1000, "k": 200, "neighbors": True}
    with Server(tmp_path) as server, Api(server.url) as api, ExitStack() as clients:
        api.upload(table, target="label", ignore="note")
        asking("GET /datasets/data/rows?format=csv")
        asking("GET /datasets/data/rows?limit=1000")
        asking("POST /datasets/data/predict", table.encode())
        asking("POST /predict", json.dumps(asked).encode())
        clients.enter_context(begin(server, "PUT /datasets/other?target=label", 100, TABLE))
        clients.enter_context(begin(server, "POST /predict", 100, b"{"))
        slow, received = asking("GET /datasets/data/rows?format=csv"), b""
        server.process.terminate()
        for _ in range(4 * (STALL_SECONDS_AT_SHUTDOWN + 3)):
            received += slow.read(2**15)
            time.sleep(0.25)
        assert (received + slow.read()).count(b"\n") == 1001
        server.process.wait(30)
        assert not (server.data_dir / "vizinho.db-wal").exists()
        assert "Traceback" not in server.log.read_text()
