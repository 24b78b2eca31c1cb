"""The quick ways through `/predict` must be impossible to tell from the ordinary one."""

import json
import socket
import time
from http.client import HTTPResponse

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.calls import ok, refusal
from vizinho.api.predict.json_matrix import split_matrix
from vizinho.api.predict.shortcut import IDLE_CHECK_SECONDS
from vizinho.storage import Store
from vizinho.storage.commits import CommitCount

TABLE = "a,b,y\n0,0,low\n9,9,high\n"
CELLS = (
    st.floats() | st.integers(-(2**70), 2**70) | st.sampled_from([True, None, "1", "e", [1], []])
)


def raw_request(instance, *headers):
    body = json.dumps({"dataset": "data", "instances": [instance], "k": 1})
    lines = ["POST /predict HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", body]).encode()


@pytest.fixture
def connection(server, api):
    api.upload(TABLE, target="y")
    api.predict([[0, 0]])
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connected:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield connected


def receive(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, [name for name, _ in response.getheaders()], response.read()


def test_the_shortcut_answers_as_the_ordinary_way_does(connection):
    connection.sendall(raw_request([8, 8]))
    short = receive(connection)
    connection.sendall(raw_request([8, 8], "Origin: http://localhost"))
    assert short == receive(connection)
    assert b'"predictions":["high"]' in short[2]


def test_a_request_may_come_a_byte_at_a_time(connection):
    for byte in raw_request([1, 1]):
        connection.sendall(bytes([byte]))
    assert b'"predictions":["low"]' in receive(connection)[2]


def test_a_slow_body_goes_on_the_ordinary_way(connection):
    request = raw_request([1, 1])
    connection.sendall(request[:-5])
    time.sleep(1.2 * IDLE_CHECK_SECONDS)
    connection.sendall(request[-5:])
    assert b'"predictions":["low"]' in receive(connection)[2]


def test_an_offer_of_http2_does_not_cost_the_body(connection):
    for _ in range(2):
        connection.sendall(raw_request([8, 8], "Connection: Upgrade", "Upgrade: h2c"))
        assert b'"predictions":["high"]' in receive(connection)[2]


def test_pipelined_requests_are_answered_in_order(connection):
    requests = [[0, 0], ["wrong"], [9, 9], [0, 0]]
    connection.sendall(
        b"".join(map(raw_request, requests)) + raw_request([9, 9], "Connection: close")
    )
    answers = connection.makefile("rb").read().split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"200", b"422", b"200", b"200", b"200"]
    assert [b"high" in answer for answer in answers] == [False, False, True, False, True]


@given(
    st.lists(
        st.lists(CELLS, max_size=3) | st.lists(st.floats(), min_size=2, max_size=2), max_size=4
    ),
    st.sampled_from([None, 1]),
)
def test_only_a_matrix_of_plain_numbers_is_split_off(instances, indent):
    body = json.dumps({"k": 1, "instances": instances, "dataset": "a"}, indent=indent).encode()
    if split := split_matrix(body):
        assert all(type(cell) in (int, float) for row in instances for cell in row)
        assert split[1].tolist() == [[float(cell) for cell in row] for row in instances]
        assert json.loads(split[0]) == {"k": 1, "instances": [[]], "dataset": "a"}


def test_a_matrix_is_split_off():
    rest, matrix = split_matrix(b'{"instances": [[1, -2.5e3], [0, 4]], "k": 2}')
    assert (rest, matrix.tolist()) == (b'{"instances": [[]], "k": 2}', [[1, -2500], [0, 4]])


@pytest.mark.parametrize("options", [{}, {"missing": "-1"}, {"categorical": "b"}])
def test_a_large_batch_is_answered_as_small_ones_are(api, options):
    api.upload("a,b,y\n0,0,0.5\n3,1,2.5\n9,2,4.5\n", target="y", k=2, weights="distance", **options)
    instances = np.random.default_rng(0).integers(-1, 3, (50, 2)).tolist()
    assert (
        api.predict(instances * 100)["predictions"] == api.predict(instances)["predictions"] * 100
    )


@pytest.mark.parametrize("last", [[1, 1e101], [1, True], [1], [1, [1]]])
def test_a_mistake_in_a_large_batch_is_located(api, last):
    api.upload(TABLE, target="y")
    refusal(response := api.ask([[1.5, 1.5]] * 5000 + [last]), 422)
    assert response.json()["errors"][0]["pointer"].startswith("#/instances/5000")
    ok(api.ask([[1.5, 1.5]] * 5000))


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
