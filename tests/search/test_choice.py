"""The finder follows the data."""

import numpy as np
import pytest

from tests.search import shapes
from vizinho.search import Metric
from vizinho.search.choice import choose_finder
from vizinho.search.clustered import Clustered
from vizinho.search.compressed.column_scan import ColumnScan
from vizinho.search.finder import RowRange
from vizinho.search.flat import FaissFlat
from vizinho.search.kdtree.tree import KDTree
from vizinho.search.quantized.quantized_scan import QuantizedScan
from vizinho.search.scan import LinearScan


def on_a_line(rng, count, width):
    return rng.random((count, 1)) * rng.random(width)


def two_islands(rng, count, width):
    return shapes.normal(rng, count, width) + 1e7 * rng.integers(2, size=(count, 1))


@pytest.mark.parametrize(
    ("maker", "count", "width", "name", "accelerate", "expected"),
    [
        (shapes.normal, 10, 8, "euclidean", True, LinearScan),
        (shapes.normal, 5000, 3, "euclidean", True, KDTree),
        (shapes.normal, 5000, 3, "euclidean", False, FaissFlat),
        (shapes.normal, 40_000, 12, "euclidean", True, QuantizedScan),
        (on_a_line, 40_000, 12, "euclidean", True, KDTree),
        (two_islands, 40_000, 12, "euclidean", True, KDTree),
        (two_islands, 2000, 50, "euclidean", True, Clustered),
        (on_a_line, 2000, 50, "euclidean", True, QuantizedScan),
        (shapes.normal, 500, 50, "manhattan", True, QuantizedScan),
        (shapes.normal, 500, 50, "chebyshev", True, FaissFlat),
        (shapes.sparse_binary, 500, 300, "cosine", True, ColumnScan),
        (shapes.sparse_binary, 11_000, 100, "cosine", True, QuantizedScan),
        (shapes.sparse_binary, 500, 300, "manhattan", True, QuantizedScan),
    ],
)
def test_choice(maker, count, width, name, accelerate, expected):
    row_range = RowRange(
        maker(np.random.default_rng(0), count, width), 0, Metric(name).formula, 2.0
    )
    assert type(choose_finder(row_range, accelerate, 1)) is expected
