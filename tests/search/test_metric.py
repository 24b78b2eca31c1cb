"""Distances worked out on paper, and vectors that have none."""

import math

import numpy as np
import pytest

from vizinho.search import Index, Metric, first_unmeasurable

DEGREE_KM = 6371.0088 * math.pi / 180


@pytest.mark.parametrize(
    ("metric", "row", "query", "expected"),
    [
        (Metric(), [3, 4], [0, 0], 5),
        (Metric(), [3e-300, 4e-300], [0, 0], 5e-300),
        (Metric(), [3e200, 4e200], [0, 0], 5e200),
        (Metric("manhattan"), [3, -4], [0, 0], 7),
        (Metric("chebyshev"), [3, -4], [0, 0], 4),
        (Metric("minkowski", 1), [3, -4], [0, 0], 7),
        (Metric("minkowski", 3), [3, 4, 5], [0, 0, 0], 6),
        (Metric("minkowski", 1000), [1e100, 1e100], [0, 0], 1e100 * 2**0.001),
        (Metric("minkowski", 1000), [0.001, 0.002], [0, 0], 0.002),
        (Metric("cosine"), [0, 2], [3, 4], 0.2),
        (Metric("cosine"), [1e-300, 0], [-1e100, 0], 2),
        (Metric("cosine"), [0.1, 0.7], [0.1, 0.7], 0),
        (Metric("haversine"), [10, 20], [11, 20], DEGREE_KM),
        (Metric("haversine"), [0, 179.5], [0, -179.5], DEGREE_KM),
        (Metric("haversine"), [90, 0], [-90, 0], 180 * DEGREE_KM),
        (Metric("haversine"), [90, 10], [90, -70], 0),
        (Metric("haversine"), [12, 180], [12, -180], 0),
    ],
)
def test_distance(metric, row, query, expected):
    distances, _ = Index(np.array([row], float), metric).search(np.array([query], float), 1)
    assert distances[0, 0] == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("name", "vectors", "row", "words"),
    [
        ("cosine", [[1e-300, 0], [0, -0.0], [0, 0]], 1, "zeros"),
        ("haversine", [[90, -180], [-90.5, 0]], 1, "latitude -90.5"),
        ("haversine", [[0, 181], [91, 0]], 0, "longitude 181"),
    ],
)
def test_the_first_unmeasurable_row_is_named(name, vectors, row, words):
    found, reason = first_unmeasurable(np.array(vectors, float), Metric(name))
    assert found == row
    assert words in reason


@pytest.mark.parametrize("name", ["euclidean", "cosine", "haversine"])
@pytest.mark.parametrize("count", [0, 2])
def test_ordinary_rows_are_measurable(name, count):
    assert first_unmeasurable(np.ones((count, 2)), Metric(name)) is None
