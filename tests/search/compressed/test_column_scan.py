"""Wide rows that are mostly zeros take little memory, and answer as if they were held in full."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests import oracle
from tests.search.test_exactness import forced
from vizinho.search import Index, Metric
from vizinho.search.compressed.column_scan import BLOCK_ROWS, ColumnScan


def numbers_and_text(rng, count, width, weight=1.0):
    """Two numbers, and a unit vector of a seventh nonzeros, as hashed text is, times its weight."""
    text = rng.normal(size=(count, width)) * (rng.random((count, width)) < 1 / 7)
    text *= weight / np.linalg.norm(text, axis=1, keepdims=True)
    return np.hstack([rng.standard_t(2, size=(count, 2)), text])


@pytest.mark.parametrize("name", ["euclidean", "cosine"])
@pytest.mark.parametrize("weight", [1e-6, 1 / 16, 16])
def test_answers_and_offsets_are_those_of_the_full_rows_through_edits(name, weight):
    rng = np.random.default_rng(0)
    vectors = numbers_and_text(rng, 1200, 300, weight)
    queries = np.vstack([numbers_and_text(rng, 20, 300, weight), vectors[:2], np.ones(302)])

    def edited(accelerate):
        index = Index(vectors[:500], Metric(name), accelerate=accelerate)
        for part in np.split(vectors[500:], [600, 690]):
            index = index.appended(part)
        return index.without(np.arange(1, 1200, 9))

    compressed, full = edited(True), edited(False)
    assert compressed.nbytes < full.nbytes / 3
    for allowed in np.ones(1200, bool), rng.random(1200) < 0.3, np.arange(1200) % 90 == 0:
        distances, rows = compressed.restricted(allowed).search(queries, 7)
        assert_array_equal((distances, rows), full.restricted(allowed).search(queries, 7))
        assert_array_equal(compressed.offsets(queries, rows), full.offsets(queries, rows))


@pytest.mark.parametrize("k", [5, BLOCK_ROWS + 1])
def test_rows_past_the_first_block_are_found(k):
    rng = np.random.default_rng(0)
    vectors = numbers_and_text(rng, BLOCK_ROWS + 100, 150)
    queries, allowed = vectors[[0, -2]], np.arange(len(vectors)) % 400 != 1
    _, rows = forced(ColumnScan, vectors, Metric()).restricted(allowed).search(queries, k)
    assert_array_equal(rows, oracle.neighbours(vectors, queries, k, allowed=allowed)[1])


def test_a_query_with_no_zeros_does_not_overflow_the_integer_sums():
    vectors = np.zeros((100, 2000))
    vectors[::10] = 1 - np.random.default_rng(0).random((10, 2000)) / 100
    _, rows = Index(vectors, Metric()).search(np.ones((1, 2000)), 3)
    assert_array_equal(rows, oracle.neighbours(vectors, np.ones((1, 2000)), 3)[1])


def test_a_row_of_hashed_text_takes_under_3_kb():
    vectors = numbers_and_text(np.random.default_rng(0), 2000, 1024)
    assert Index(vectors, Metric()).nbytes < 3000 * len(vectors)
