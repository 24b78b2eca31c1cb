"""Each query finds its nearest rows among those that meet its own conditions, by either way."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests import oracle
from tests.search import shapes
from tests.search.test_exactness import METRICS, finders_for
from tests.search.test_sparse import draw
from vizinho.search import Conditions, Index, Metric, RowKeys, index

# What scanning a row is taken to cost: nothing, the usual, and so much that it comes last.
WAYS = {"scan": 0, "either": index.SECONDS_PER_SCANNED, "fetch": 1}


def some_conditions(rng, rows, queries):
    """Return random conditions, and which rows pass for each query."""
    count = rng.integers(1, 4)
    values = rng.choice([2, 7, 300], count)
    keys, outside = rng.integers(-1, values, (rows, count)), rng.random(count) < 0.3
    starts = rng.integers(values, size=(queries, count))
    stops = starts + rng.choice([0, 1, 1, 1, 3, 200], (queries, count))
    inside = (starts[:, None] <= keys) & (keys < stops[:, None])
    conditions = Conditions(RowKeys(list(keys.T), outside), np.stack([starts, stops], axis=2))
    return conditions, (inside != outside).all(axis=2)


@pytest.mark.parametrize("metric", METRICS, ids=str)
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32))
def test_every_way_and_finder_gives_what_a_plain_filter_gives(metric, seed):
    rng = np.random.default_rng([seed, METRICS.index(metric)])
    maker, is_globe = rng.choice([shapes.lattice, shapes.normal]), metric.name == "haversine"
    width, entries = (2, 0) if is_globe else (rng.choice([1, 3, 20]), rng.choice([0, 2]))
    parts = [draw(rng, maker, size, width, entries)[0] for size in (900, rng.choice([1, 60]))]
    queries, total = draw(rng, maker, 8, width, entries)[0], sum(map(len, parts))
    conditions, passing = some_conditions(rng, total, len(queries))
    gone, allowed = rng.random(total) < 0.1, rng.random(total) < rng.choice([0.01, 0.1, 0.5, 1])
    k = rng.choice([1, 4, 70])
    for name, finder in finders_for(metric).items():
        with mock.patch.object(index, "choose_finder", lambda rows, *_, made=finder: made(rows)):
            built = Index(parts[0], metric, entries).appended(parts[1]).without(gone.nonzero()[0])
        one_by_one = [
            built.restricted(allowed & own).search(query[None], k)
            for query, own in zip(queries, passing, strict=True)
        ]
        expected = [np.vstack(part) for part in zip(*one_by_one, strict=True)]
        counts = np.minimum(k, (passing & allowed & ~gone).sum(axis=1))
        assert_array_equal(np.isfinite(expected[0]).sum(axis=1), counts)
        for way, cost in WAYS.items():
            with mock.patch.object(index, "SECONDS_PER_SCANNED", cost):
                found = built.restricted(allowed).search(queries, k, conditions)
            assert_array_equal(found, expected, f"{name}, {way}")


@pytest.mark.parametrize("scale", [1e-170, 1, 1e150])
def test_a_large_batch_on_two_threads_equals_the_oracle(scale):
    rng = np.random.default_rng(0)
    rows, queries = shapes.lattice(rng, 5000, 4) * scale, shapes.lattice(rng, 700, 4) * scale
    times, now = rng.integers(1000, size=5000), rng.integers(10, 1000, 700)
    ranges = np.stack([np.zeros_like(now), now], axis=1)[:, None]
    earlier = Conditions(RowKeys([times], [False]), ranges)
    _, found = Index(rows, Metric(), threads=2).search(queries, 5, earlier)
    for query, limit, own in zip(queries[::7], now[::7], found[::7], strict=True):
        assert_array_equal(own, oracle.neighbours(rows, [query], 5, allowed=times < limit)[1][0])
