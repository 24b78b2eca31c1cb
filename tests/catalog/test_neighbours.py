"""Merging what several shards found."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests import oracle
from vizinho.catalog.neighbours import Neighbours, merge


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 6), st.integers(1, 50))
def test_merged_shards_equal_one_search(seed, count, shards, k):
    random = np.random.default_rng(seed)
    rows, queries = random.integers(0, 3, (count, 2)), random.integers(0, 3, (4, 2))
    owner = random.integers(0, shards, count)

    def search(allowed):
        distances, found = oracle.neighbours(rows, queries, k, allowed=allowed)
        return Neighbours(distances, found, {"y": -found}, rows[found] - queries[:, None])

    merged = merge([search(owner == shard) for shard in np.unique(owner)], k)
    np.testing.assert_equal(tuple(merged), tuple(search(None)))


def test_padding_goes_last_and_is_not_counted():
    one = Neighbours(np.array([[1, np.inf], [np.inf, np.inf]]), np.array([[4, 0], [0, 0]]), {})
    other = Neighbours(np.array([[2.0], [3.0]]), np.array([[7], [9]]), {})
    merged = merge([one, other], 3)
    assert merged.counts.tolist() == [2, 1]
    assert (merged.positions[0, :2].tolist(), merged.positions[1, 0]) == ([4, 7], 9)
