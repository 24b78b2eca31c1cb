"""Which way a request takes through `/predict`, and that its answer does not show it."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.calls import ok, refusal
from tests.watching import via
from vizinho.api.predict.json_matrix import split_matrix
from vizinho.api.predict.shortcut import IDLE_CHECK_SECONDS
from vizinho.vocabulary import Weighting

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


@pytest.mark.parametrize(
    ("count", "options", "expected"),
    [
        (1, {}, "shortcut"),
        (1, {"neighbors": True, "weights": "gaussian"}, "shortcut"),
        (1000, {}, "batch"),
        (1, {"where": {"a": {"gte": 0}}}, "shortcut"),
        (1, {"match": {"b": "eq"}, "neighbors": ["a"]}, "shortcut"),
        (1, {"novelty": True, "coverage": 0.5}, "shortcut"),
        (1, {"aggregator": "linear"}, "shortcut"),
        (1000, {"match": {"b": "eq"}, "where": {"a": {"gte": 0}}}, "batch"),
        (3000, {}, "thread"),
        (9000, {}, "matrix"),
    ],
)
def test_each_request_takes_its_way(server, api, count, options, expected):
    api.upload([{"a": a, "b": a % 7, "y": a + 0.5} for a in range(40)], target="y")
    first = api.predict([[3, 3]], k=1, **options)
    response = api.ask([[3, 3]] * count, k=1, **options)
    assert ok(response)["predictions"] == first["predictions"] * count == [3.5] * count
    assert via(server, response.headers["x-request-id"]) == expected


@pytest.mark.parametrize(
    "options",
    [{"where": {"a": 3}}, {"match": {"b": "eq"}}, {"neighbors": ["a"]}, {"max_novelty": 1}],
    ids=str,
)
def test_what_must_be_read_or_built_is_left_to_a_thread_after_each_write(server, api, options):
    api.upload([{"a": a, "b": a % 7, "y": a + 0.5} for a in range(40)], target="y")
    for row in (41, 42):
        responses = [api.ask([[3, 3]], k=1, **options) for _ in range(2)]
        assert ok(responses[0]) == ok(responses[1])
        assert [via(server, one.headers["x-request-id"]) for one in responses] == [
            "thread",
            "shortcut",
        ]
        api.append([{"a": row, "b": 0, "y": 0.5}])


def test_the_shortcut_answers_as_the_ordinary_way_does(server, connection):
    connection.sendall(raw_request([8, 8], "X-Request-ID: short"))
    short = receive(connection)
    connection.sendall(raw_request([8, 8], "X-Request-ID: long", "Origin: http://localhost"))
    assert short == receive(connection)
    assert b'"predictions":["high"]' in short[2]
    assert (via(server, "short"), via(server, "long")) == ("shortcut", "event_loop")


def test_concurrent_requests_with_their_own_options_get_their_own_answers(server, api):
    random = np.random.default_rng(2)
    rows = {"features": random.normal(size=(20_000, 64)).tolist(), "targets": [0, 1] * 10_000}
    api.upload(rows)
    weightings = get_args(Weighting)
    asks = [
        (
            [query] * (4 + i % 3),
            {"k": 1 + i % 9, "weights": weightings[i % 6], "neighbors": i % 2 == 0},
        )
        for i, query in enumerate(random.normal(size=(120, 64)).tolist())
    ]

    def ask(asked):
        return api.ask(asked[0], **asked[1])

    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(ask, asks))
    assert {via(server, response.headers["x-request-id"]) for response in together} == {"batch"}
    assert list(map(ok, together)) == [ok(ask(asked)) for asked in asks]


def test_a_request_may_come_a_byte_at_a_time(connection):
    for byte in raw_request([1, 1]):
        connection.sendall(bytes([byte]))
    assert b'"predictions":["low"]' in receive(connection)[2]


def test_a_slow_body_goes_on_the_ordinary_way(server, connection):
    request = raw_request([1, 1], "X-Request-ID: slow")
    connection.sendall(request[:-5])
    time.sleep(1.2 * IDLE_CHECK_SECONDS)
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
