"""Which way a request takes through `/predict`, and that its answer does not show it."""

from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest

from tests.calls import ok
from tests.watching import via
from vizinho.vocabulary import Weighting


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
