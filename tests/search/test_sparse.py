"""Vectors with sparse entries are as far apart as the same vectors written out in full."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests import oracle
from tests.search import shapes
from tests.search.test_exactness import METRICS, finders_for
from vizinho.predict import Voters, Voting, decide
from vizinho.search import Index, Metric, index, split_keys
from vizinho.search.kdtree.tree import KDTree
from vizinho.search.scan import LinearScan

VALUES = 12


def draw(rng, maker, count, width, entries):
    """Return sparse vectors, and the same in full. The entries are the last of three features."""
    dense = maker(rng, count, width) + 0.5
    places = rng.integers(VALUES, size=(count, entries))
    keys = (1 + places + VALUES * np.arange(3 - entries, 3)) * (rng.random(places.shape) < 0.7)
    full = np.zeros((count, 1 + 3 * VALUES))
    np.put_along_axis(full, keys, 1, axis=1)
    return np.hstack([dense, keys > 0, keys]), np.hstack([dense, full[:, 1:]])


@pytest.mark.parametrize("metric", [one for one in METRICS if one.name != "haversine"], ids=str)
@pytest.mark.parametrize("maker", [shapes.lattice, shapes.normal])
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_every_finder_matches_the_full_vectors_through_edits(metric, maker, seed):
    rng = np.random.default_rng([seed, METRICS.index(metric)])
    width, entries = rng.choice([1, 3, 20]), np.sort(rng.integers(4, size=3))
    sizes = rng.choice([5, 900]), rng.choice([1, 60]), rng.choice([1, 5, 100])
    parts = [draw(rng, maker, size, width, n) for size, n in zip(sizes, entries, strict=True)]
    full = np.vstack([whole for _, whole in parts])
    queries, full_queries = draw(rng, maker, 6, width, rng.integers(4))
    gone, allowed = rng.random(len(full)) < 0.1, rng.random(len(full)) < rng.choice([0.01, 0.5, 1])
    gone[0], allowed[0] = False, True
    k = min(rng.choice([1, 4, 70]), np.count_nonzero(allowed & ~gone))

    def search(finder):
        with mock.patch.object(index, "choose_finder", lambda row_range, *_: finder(row_range)):
            built = Index(parts[0][0], metric, entries[0]).appended(parts[1][0])
            built = built.appended(parts[2][0]).without(gone.nonzero()[0])
            return built.restricted(allowed).search(queries, k)

    distances, rows = search(LinearScan)
    for name, finder in finders_for(metric).items():
        assert_array_equal(search(finder), (distances, rows), name)
    expected, expected_rows = oracle.neighbours(full, full_queries, k, *metric, allowed & ~gone)
    assert_allclose(distances, expected, rtol=1e-12)
    for query, own, found in zip(full_queries, rows, distances, strict=True):
        assert len(set(own)) == k
        assert_allclose(oracle.distances(full[own], query, *metric), found, rtol=1e-12)
    if metric.name not in ("cosine", "minkowski"):  # Whose ties round by the columns' order.
        assert_array_equal(rows, expected_rows)


@pytest.mark.parametrize("name", ["euclidean", "cosine"])
@pytest.mark.parametrize("k", [3, 60])
def test_a_linear_fit_is_that_of_the_full_vectors(name, k):
    rng = np.random.default_rng(k)
    parts = [draw(rng, shapes.normal, size, 2, n) for size, n in [(500, 1), (50, 3), (5, 0)]]
    queries, full_queries = draw(rng, shapes.normal, 30, 2, 3)
    sparse = Index(parts[0][0], Metric(name), 1).appended(parts[1][0]).appended(parts[2][0])
    full = Index(np.vstack([whole for _, whole in parts]), Metric(name))
    distances, rows = sparse.search(queries, k)
    found = distances, rows, rng.normal(size=555)[rows], None
    voting = Voting("regression", k, "distance", "linear")
    ours = decide(Voters(*found, *split_keys(sparse.offsets(queries, rows), 3)), voting)
    expected = decide(Voters(*found, full.offsets(full_queries, rows)), voting)
    assert_allclose(ours.predictions, expected.predictions, atol=1e-9)


def test_wide_rows_that_tie_for_a_rare_value_get_the_tree():
    common = np.random.default_rng(0).integers(50, size=3000)
    vectors = np.column_stack([np.eye(50)[common], (common == 49) * np.arange(1, 3001)])
    [segment] = Index(vectors, Metric(), 1)._segments
    assert type(segment.finder) is KDTree
