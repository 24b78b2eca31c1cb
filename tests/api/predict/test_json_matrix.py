"""A large batch of plain numbers is parsed apart from its request, and means the same."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.calls import ok, refusal
from vizinho.api.predict.json_matrix import split_matrix

CELLS = (
    st.floats() | st.integers(-(2**70), 2**70) | st.sampled_from([True, None, "1", "e", [1], []])
)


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
    api.upload("a,b,y\n0,0,low\n9,9,high\n", target="y")
    refusal(response := api.ask([[1.5, 1.5]] * 5000 + [last]), 422)
    assert response.json()["errors"][0]["pointer"].startswith("#/instances/5000")
    ok(api.ask([[1.5, 1.5]] * 5000))
