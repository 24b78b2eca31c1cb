"""A body that is parsed in pieces means what it would mean whole."""

import json
from unittest.mock import patch

import pytest
from fastapi.exceptions import RequestValidationError
from hypothesis import given
from hypothesis import strategies as st

from vizinho.api import large_json
from vizinho.api.bodies import parse_json
from vizinho.errors import InvalidInputError
from vizinho.models.predictions import PredictRequest
from vizinho.settings import Settings

LIMITS = Settings()
TEXTS = st.text('\\",[]{}: aé\U0001f600', max_size=90) | st.just("instances")
VALUES = st.recursive(
    st.none() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=8,
)


def in_pieces(body):
    with patch.object(large_json, "PIECE_BYTES", 8):
        return large_json.parse_large_json(
            PredictRequest, body, "instances", lambda request: [request], LIMITS
        )


def outcome(parse, body):
    try:
        return parse(body)
    except (InvalidInputError, RequestValidationError):
        return "refused"


@given(st.lists(VALUES, max_size=20), st.dictionaries(TEXTS, VALUES, max_size=2), st.data())
def test_any_body_and_any_slip_in_it(instances, where, data):
    fields = data.draw(st.permutations([("instances", instances), ("where", where)]))
    body = json.dumps(
        {"dataset": "a", **dict(fields)},
        indent=data.draw(st.sampled_from([None, 1])),
        ensure_ascii=data.draw(st.booleans()),
    ).encode()
    at = data.draw(st.integers(0, len(body)))
    slip = data.draw(st.sampled_from([b"", b",", b"]", b"}", b'"', b"\\"]))
    for text in body, body[:at], body[:at] + slip + body[at + 1 :]:
        assert outcome(in_pieces, text) == outcome(lambda b: parse_json(PredictRequest, b), text)


@pytest.mark.parametrize("instances", ["[1,]", "[,1]", "[1,,2]", "[1}", "[1"])
def test_a_broken_array_is_refused(instances):
    body = f'{{"dataset": "a", "instances": {instances}}}'
    assert outcome(in_pieces, body.encode()) == "refused"


def test_a_column_may_have_the_name_of_the_array():
    request = in_pieces(b'{"dataset": "a", "where": {"instances": [1]}, "instances": [[2]]}')
    assert (request.where, request.instances) == ({"instances": [1]}, [[2]])
