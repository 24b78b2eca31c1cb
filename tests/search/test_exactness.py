"""Every finder, forced, gives the plain scan's answer bit for bit, and the oracle's."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests import oracle
from tests.search import shapes
from vizinho.search import Index, Metric, index
from vizinho.search.clustered import Balls, Clustered
from vizinho.search.compressed.column_scan import ColumnScan
from vizinho.search.deferred import QUERIES_BEFORE
from vizinho.search.distance import CHEBYSHEV, MANHATTAN
from vizinho.search.flat import FaissFlat
from vizinho.search.kdtree.tree import KDTree
from vizinho.search.quantized.pca import Projection
from vizinho.search.quantized.quantized_scan import QuantizedScan
from vizinho.search.scan import LinearScan
from vizinho.search.top_k import LONGEST_MERGED

METRICS = [
    *map(Metric, ["euclidean", "manhattan", "chebyshev", "cosine", "haversine"]),
    *(Metric("minkowski", p) for p in (1.5, 3, 400)),
]


def quantized_on_random_axes(row_range):
    """Any orthonormal axes must be safe, however badly they suit the rows."""
    width = row_range.vectors.shape[1]
    axes = np.linalg.qr(np.random.default_rng(width).normal(size=(width, width))).Q
    axes = np.pad(axes, ((0, -width % 4), (0, 0)))[:40].astype(np.float32)
    stops = np.unique(np.minimum([2, 8, 40], len(axes)))
    with mock.patch.object(Projection, "cheapest", return_value=Projection(axes, stops)):
        return QuantizedScan(row_range, True, 1)


def clustered_at_random(row_range):
    """Any balls must be safe: these may overlap, and leave rows out."""
    centres = row_range.vectors[:3]
    reach = np.median(np.linalg.norm(row_range.vectors - centres[-1], axis=1)) * 0.9
    return Clustered(row_range, Balls(centres, reach), LinearScan)


def finders_for(metric):
    finders = {"flat": FaissFlat, "tree": KDTree, "clustered": clustered_at_random}
    if metric.formula != CHEBYSHEV:
        finders["quantized"] = lambda row_range: QuantizedScan(row_range, False, 1)
    if metric.formula not in (CHEBYSHEV, MANHATTAN):
        finders["projected quantized"] = lambda row_range: QuantizedScan(row_range, True, 1)
        finders["quantized on random axes"] = quantized_on_random_axes
        finders["column scan"] = ColumnScan
    return finders


def forced(finder, vectors, metric, tail=0):
    with mock.patch.object(index, "choose_finder", lambda row_range, *_: finder(row_range)):
        base = len(vectors) - tail
        return Index(vectors[:base], metric).appended(vectors[base:])


@pytest.mark.parametrize("metric", METRICS, ids=str)
@pytest.mark.parametrize("maker", shapes.MAKERS)
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32))
def test_every_finder_gives_the_same_exact_answer(maker, metric, seed):
    rng = np.random.default_rng([seed, shapes.MAKERS.index(maker), METRICS.index(metric)])
    count, width = rng.choice([1, 7, 65, 300, 1100]), rng.choice([1, 2, 3, 5, 16, 37, 70])
    vectors, queries = shapes.rows_and_queries(maker, rng, count, width, metric.name)
    live = rng.random(count) < rng.choice([0.3, 0.9, 1, 1])
    live[rng.integers(count)] = True
    k, tail = min(rng.choice([1, 3, 10, 60, count]), live.sum()), rng.choice([0, count // 10])

    def search(finder, queries):
        return (
            forced(finder, vectors, metric, tail).without(np.flatnonzero(~live)).search(queries, k)
        )

    distances, rows = search(LinearScan, queries)
    for name, finder in finders_for(metric).items():
        found_distances, found_rows = search(finder, queries)
        assert_array_equal(found_rows, rows, name)
        assert_array_equal(found_distances, distances, name)

    expected, expected_rows = oracle.neighbours(vectors, queries, k, *metric, allowed=live)
    # The oracle's haversine is another formula, and its powers come from another library.
    slack = {"haversine": 1e-3, "cosine": 1e-30}.get(metric.name, 0)
    assert_allclose(distances, expected, rtol=1e-12, atol=slack)
    if metric.name in ("haversine", "minkowski") or maker in (shapes.tiny, shapes.every_magnitude):
        of_rows = [
            oracle.distances(vectors[r], q, *metric) for q, r in zip(queries, rows, strict=True)
        ]
        assert_allclose(of_rows, expected, rtol=1e-12, atol=slack)
    else:
        assert_array_equal(rows, expected_rows)


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("maker", [shapes.decaying, shapes.sparse_binary, shapes.far_clusters])
@pytest.mark.parametrize("width", [3, 12, 90])
def test_a_large_index_answers_alike_whatever_the_batch_threads_or_engine(name, maker, width):
    rng = np.random.default_rng(width)
    vectors, _ = shapes.rows_and_queries(maker, rng, 17_030, width, name)
    vectors, queries = vectors[:17_000], vectors[17_000:]
    fast = Index(vectors, Metric(name), threads=2)
    distances, rows = fast.search(queries, 10)

    assert_array_equal(rows[:3], oracle.neighbours(vectors, queries[:3], 10, name)[1])
    flat = Index(vectors, Metric(name), accelerate=False).search(queries, 10)
    singles = [fast.search(query[None], 10) for query in queries]
    for found_distances, found_rows in flat, map(np.vstack, zip(*singles, strict=True)):
        assert_array_equal(found_rows, rows)
        assert_array_equal(found_distances, distances)


@pytest.mark.parametrize("name", finders_for(Metric()))
def test_a_large_batch_on_a_large_offset_finds_the_row_one_away(name):
    # FAISS expands the square only in large batches, and here it cancels to nothing.
    vectors = np.full((600, 128), 100_000.0)
    vectors[:, 0] += np.arange(600, 0, -1)
    vectors[:400] *= -1
    queries = np.full((1000, 128), 100_000.0)
    distances, rows = forced(finders_for(Metric())[name], vectors, Metric()).search(queries, 2)
    assert distances.tolist() == [[1, 2]] * 1000
    assert rows.tolist() == [[599, 598]] * 1000


def test_faiss_is_not_believed_where_its_expansion_cancels():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(1256, 600))
    vectors[rng.random(1256) < 0.1] += 3000
    vectors, queries = vectors[:1000], vectors[1000:]
    expected = forced(LinearScan, vectors, Metric()).search(queries, 5)
    assert_array_equal(forced(FaissFlat, vectors, Metric()).search(queries, 5), expected)


def test_manhattan_totals_that_saturate_still_find_the_nearest():
    rng = np.random.default_rng(0)
    vectors, queries = rng.normal(size=(500, 300)), rng.normal(size=(5, 300)) * 6
    rows = Index(vectors, Metric("manhattan")).search(queries, 5)[1]
    assert_array_equal(rows, oracle.neighbours(vectors, queries, 5, "manhattan")[1])


@pytest.mark.parametrize("k", [1, 10, 300])
def test_wide_rows_in_large_leaves_are_found_by_groups_of_queries_and_the_rest(k):
    rng = np.random.default_rng(k)
    vectors, queries = shapes.normal(rng, 4200, 97), shapes.normal(rng, 23, 97)
    found = Index(vectors, Metric()).search(queries, k)
    assert_array_equal(found, forced(LinearScan, vectors, Metric()).search(queries, k))


@pytest.mark.parametrize("maker", [shapes.decaying, shapes.lattice, shapes.outliers])
@pytest.mark.parametrize("metric", METRICS[:2], ids=str)
@pytest.mark.parametrize("width", [1, 5, 45])
def test_many_leaves_give_the_same_answer_under_any_filter_and_k(maker, metric, width):
    rng = np.random.default_rng(width)
    vectors, queries = shapes.rows_and_queries(maker, rng, 17_000, width, metric.name)
    project = metric.formula != MANHATTAN
    finders = LinearScan, KDTree, lambda row_range: QuantizedScan(row_range, project, 1)
    scan, *others = (forced(finder, vectors, metric) for finder in finders)
    for share, k in (1, 20), (1, LONGEST_MERGED + 1), (0.1, LONGEST_MERGED), (0.005, 100):
        allowed = rng.random(len(vectors)) < share
        expected = scan.restricted(allowed).search(queries, k)
        for other in others:
            restricted = other.restricted(allowed)
            for _ in range(QUERIES_BEFORE // len(queries) + 1):
                assert_array_equal(restricted.search(queries, k), expected)
