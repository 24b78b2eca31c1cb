"""Appending, deleting, filtering and sharing an index."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests import oracle
from tests.search import shapes
from vizinho.search import Index, Metric


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@settings(max_examples=25)
@given(
    sizes=st.lists(st.sampled_from([0, 1, 1, 5, 60, 700]), min_size=2, max_size=12),
    seed=st.integers(0, 2**32),
    accelerate=st.booleans(),
)
def test_every_version_answers_as_its_own_rows_do(sizes, seed, accelerate):
    rng = np.random.default_rng(seed)
    vectors, queries = shapes.lattice(rng, sizes[0], 4), shapes.lattice(rng, 3, 4)
    index, live = Index(vectors, Metric(), accelerate=accelerate), np.ones(sizes[0], bool)
    versions = []
    for size in sizes[1:]:
        added = shapes.lattice(rng, size, 4)
        vectors, live = np.vstack([vectors, added]), np.append(live, np.ones(size, bool))
        gone = np.flatnonzero(rng.random(len(live)) < rng.choice([0, 0.1]))
        live[gone] = False
        index = index.appended(added).without(gone)
        versions.append((index, vectors, live))

    for index, vectors, live in versions:
        assert_array_equal(
            index.offsets(queries[:1], np.arange(len(live))[None]), [vectors - queries[0]]
        )
        for allowed in None, rng.random(len(live)) < 0.5, rng.random(len(live)) < 0.01:
            both = live if allowed is None else live & allowed
            if k := min(7, both.sum()):
                expected = oracle.neighbours(vectors, queries, k, allowed=both)
                searched = index if allowed is None else index.restricted(allowed)
                assert_array_equal(searched.search(queries, k), expected)


def test_a_tie_goes_to_the_earlier_row_across_base_and_tail():
    index = Index(np.ones((5000, 2)), Metric()).appended(np.ones((3, 2)))
    distances, rows = index.without(np.arange(1, 4999)).search(np.array([[1.0, 3.0]]), 4)
    assert distances.tolist() == [[2, 2, 2, 2]]
    assert rows.tolist() == [[0, 4999, 5000, 5001]]


def test_offsets_are_taken_in_the_searched_space():
    index = Index(np.tile([3.0, 4.0], (100, 1)), Metric("cosine")).appended(np.array([[0.0, 2.0]]))
    assert index.offsets(np.array([[-5.0, 0.0]]), np.array([[100, 0]])).tolist() == [
        [[1, 1], [1.6, 0.8]]
    ]


def test_no_queries_get_no_answers(rng):
    distances, rows = Index(rng.random((100, 2)), Metric()).search(np.empty((0, 2)), 3)
    assert distances.shape == rows.shape == (0, 3)


@pytest.mark.parametrize("accelerate", [True, False])
def test_read_only_and_strided_arrays_are_taken_as_they_are(rng, accelerate):
    values = rng.random((300, 6))
    values.flags.writeable = False
    for vectors in values, values[:, ::2], np.asfortranarray(values):
        found = Index(vectors, Metric(), accelerate=accelerate).search(vectors[:4], 3)
        assert_array_equal(found, oracle.neighbours(vectors, vectors[:4], 3))


@pytest.mark.parametrize(("width", "accelerate"), [(2, True), (20, True), (20, False)])
def test_searches_from_many_threads_do_not_disturb_each_other(rng, width, accelerate):
    index = Index(rng.random((3000, width)), Metric(), accelerate=accelerate, threads=2)
    batches = rng.random((8, 600, width))
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda queries: index.search(queries, 5), batches))
    assert_array_equal(together, [index.search(queries, 5) for queries in batches])


@pytest.mark.parametrize("width", [2, 3, 5, 16, 100])
def test_an_index_takes_about_twice_the_memory_of_its_vectors(rng, width):
    vectors = shapes.decaying(rng, 30_000, width)
    assert 1.5 * vectors.nbytes <= Index(vectors, Metric()).nbytes < 2.2 * vectors.nbytes


@pytest.mark.parametrize("accelerate", [True, False])
def test_a_large_batch_needs_little_memory_beyond_its_answer(rng, accelerate):
    index = Index(rng.random((500, 32)), Metric(), accelerate=accelerate)
    queries = rng.random((40_000, 32))
    tracemalloc.start()
    index.search(queries, 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < queries.nbytes / 5


def test_the_time_estimate_grows_with_the_work(rng):
    small, large = (Index(rng.random((count, 40)), Metric()) for count in (100, 9000))
    assert 0 < small.seconds(1, 5) < large.seconds(1, 5) < large.seconds(1, 500)
    assert large.seconds(1, 5) < large.seconds(100, 5)
