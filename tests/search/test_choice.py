"""The finder follows the data."""

import numpy as np
import pytest

from tests.search import shapes
from vizinho.search import Metric
from vizinho.search.choice import choose_finder
from vizinho.search.finder import Block
from vizinho.search.flat import Flat
from vizinho.search.kdtree.tree import Tree
from vizinho.search.quantized.axes import Projection
from vizinho.search.quantized.sketch import Sketch
from vizinho.search.scan import Scan


def on_a_line(rng, count, width):
    return rng.random((count, 1)) * rng.random(width)


def two_islands(rng, count, width):
    return shapes.normal(rng, count, width) + 1e7 * rng.integers(2, size=(count, 1))


@pytest.mark.parametrize(
    ("maker", "count", "width", "name", "accelerate", "expected"),
    [
        (shapes.normal, 10, 8, "euclidean", True, Scan),
        (shapes.normal, 5000, 3, "euclidean", True, Tree),
        (shapes.normal, 5000, 3, "euclidean", False, Flat),
        (shapes.normal, 40_000, 12, "euclidean", True, Sketch),
        (on_a_line, 40_000, 12, "euclidean", True, Tree),
        (two_islands, 40_000, 12, "euclidean", True, Tree),
        (shapes.normal, 500, 50, "manhattan", True, Sketch),
        (shapes.normal, 500, 50, "chebyshev", True, Flat),
    ],
)
def test_choice(maker, count, width, name, accelerate, expected):
    block = Block(maker(np.random.default_rng(0), count, width), 0, Metric(name).formula, 2.0)
    assert type(choose_finder(block, accelerate, 1)) is expected


def test_wide_rows_are_projected_only_if_a_few_axes_tell_them_apart():
    rng = np.random.default_rng(0)
    decaying = Projection.cheapest(shapes.decaying(rng, 2000, 200).astype(np.float32))
    assert 0 < decaying.swept <= len(decaying.axes) < 100
    assert len(Projection.cheapest(shapes.normal(rng, 4000, 800).astype(np.float32)).axes) == 0
