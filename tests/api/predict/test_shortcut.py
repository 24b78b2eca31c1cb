"""The shortcut speaks HTTP as the ordinary way does, however a request's bytes arrive."""

import json
import socket
import time
from http.client import HTTPResponse

import pytest

from tests.calls import ok
from tests.watching import via
from vizinho.api.predict.shortcut import IDLE_CHECK_SECONDS


def raw_request(instance, *headers):
    body = json.dumps({"dataset": "data", "instances": [instance], "k": 1})
    lines = ["POST /predict HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", body]).encode()


@pytest.fixture
def connection(server, api):
    api.upload("a,b,y\n0,0,low\n9,9,high\n", target="y")
    api.predict([[0, 0]])
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connected:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield connected


def receive(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, [name for name, _ in response.getheaders()], response.read()


def test_the_shortcut_answers_as_the_ordinary_way_does(server, connection):
    connection.sendall(raw_request([8, 8], "X-Request-ID: short"))
    short = receive(connection)
    connection.sendall(raw_request([8, 8], "X-Request-ID: long", "Origin: http://localhost"))
    assert short == receive(connection)
    assert b'"predictions":["high"]' in short[2]
    assert (via(server, "short"), via(server, "long")) == ("shortcut", "event_loop")


def test_a_request_may_come_a_byte_at_a_time(connection):
    for byte in raw_request([1, 1]):
        connection.sendall(bytes([byte]))
    assert b'"predictions":["low"]' in receive(connection)[2]


def test_a_slow_body_goes_on_the_ordinary_way(server, api, connection):
    request = raw_request([1, 1], "X-Request-ID: slow")
    connection.sendall(request[:-5])
    # An answer on another connection shows that the server's loop has come this far.
    ok(api.get("/health"))
    time.sleep(IDLE_CHECK_SECONDS + 0.1)
    ok(api.get("/health"))
    connection.sendall(request[-5:])
    assert b'"predictions":["low"]' in receive(connection)[2]
    assert via(server, "slow") == "event_loop"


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
