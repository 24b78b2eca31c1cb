"""Int8 codes laid out by column, so that a query reads only the columns in which it is not zero.

They bound the Euclidean distance between the query's point and every row's.
"""

import math
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Singles
from vizinho.kernels import In1D, In2D, Out1D, Out2D, inlined, kernel
from vizinho.search import float32, simd
from vizinho.search.float32 import FLOOR, ROUNDOFF, Downcast
from vizinho.search.sampling import sample_rows
from vizinho.search.simd import TILE_ROWS, Codes

LARGEST_CODE = 127
# A word holds two rows' codes, as `simd.add_columns` reads them. This one has two zeros.
ZEROS_WORD = 128
# Judgements: a value this many times its column's usual size is clipped, to keep the steps fine.
OUTLIER_RATIO, SAMPLE_ROWS = 8, 512
# A query's weights are int16, and their products with codes must add up within 31 bits.
LARGEST_WEIGHT, LARGEST_TOTAL_WEIGHT = 2**15 - 1, 2**24
# A judgement: a smaller weight would round too coarsely, and waits for a pass with a finer unit.
LEAST_WEIGHT = 128


class ColumnCodes(NamedTuple):
    """A point is clipped to ±127 of each column's `steps`, and rounded to whole ones.

    Of each rounded point, `squares` has the squared length, and `errors` how far it was moved.
    """

    steps: Singles
    words: Codes
    squares: Singles
    errors: Singles

    @classmethod
    def build(cls, vectors: Floats, downcast: Downcast) -> "ColumnCodes":
        count, width = vectors.shape
        largest = np.abs(downcast.apply(np.array([vectors.min(0), vectors.max(0)]))).max(axis=0)
        sizes = np.abs(downcast.apply(sample_rows(vectors, SAMPLE_ROWS)))
        # The geometric mean of the nonzeros, which an outlier hardly moves.
        usual = np.exp(np.log(sizes + (sizes == 0)).sum(axis=0) / (sizes > 0).sum(axis=0).clip(1))
        steps = np.minimum(largest, OUTLIER_RATIO * usual).clip(FLOOR) / LARGEST_CODE
        # With an odd number of tiles, the columns' lines do not crowd into a few sets of the cache.
        words = simd.aligned_zeros(width, (-(-count // TILE_ROWS) | 1) * TILE_ROWS // 2)
        words += ZEROS_WORD
        squares, errors = np.empty((2, count), np.float32)
        built = cls(steps.astype(np.float32), words, squares, errors)
        _encode(vectors, downcast.center, downcast.scale, built.steps, words, squares, errors)
        return built


class Terms(NamedTuple):
    """Scratch for a query's nonzero columns, each array one longer than the rows are wide."""

    waiting: Ints
    offsets: Ints
    weights: Codes


@inlined
def _clipped(value: float, step: float) -> float:
    reach = np.float64(step) * LARGEST_CODE
    return float(min(max(np.float64(value), -reach), reach))


@inlined
def lower_bounds(
    coded: ColumnCodes, point: Singles, begin: int, terms: Terms, bounds: Singles
) -> None:
    """Bound the point's distance to the rows from `begin` on. `bounds` has room for whole tiles."""
    steps, words = coded.steps, coded.words
    count, square, error = 0, 0.0, 0.0
    for column in range(len(point)):
        terms.waiting[count] = column
        count += point[column] != 0
    for i in range(len(bounds)):
        bounds[i] = 0
    while count:
        waiting, largest = terms.waiting[:count], 0.0
        for column in waiting:
            largest = max(largest, abs(_clipped(point[column], steps[column])) * steps[column])
        unit = largest / min(LARGEST_WEIGHT, LARGEST_TOTAL_WEIGHT // count)
        count = taken = total = 0
        for column in waiting:
            value, step = _clipped(point[column], steps[column]), steps[column]
            weight = np.rint(value * step / unit)
            if abs(weight) < LEAST_WEIGHT:
                waiting[count] = column
                count += 1
                continue
            terms.offsets[taken], terms.weights[taken] = column * words.shape[1], weight
            taken, total, rounded = taken + 1, total + int(weight), weight * unit / step
            square, error = square + rounded**2, error + (rounded - value) ** 2
        terms.offsets[taken], terms.weights[taken] = 0, 0
        offsets, factor = terms.offsets[: taken + taken % 2], np.float32(-2 * unit)
        for at in range(0, len(bounds), TILE_ROWS):
            tile = words[0, (begin + at) // 2 :]
            simd.add_columns(tile, offsets, terms.weights, ZEROS_WORD * total, factor, bounds[at:])
    # In float32, |q|² + |x|² − 2 q·x is off by under (d + 4) ε (|q| + |x|)², and so by under twice
    # that share of |q|² + |x|². Rounding has brought the two points nearer by at most their errors.
    share = np.float32(1 - 2 * (len(point) + 4) * ROUNDOFF)
    own_square, own_error = np.float32(square), np.float32(math.sqrt(error) * (1 + ROUNDOFF))
    squares, errors = coded.squares[begin:], coded.errors[begin:]
    for i in range(len(bounds)):
        least = max((own_square + squares[i]) * share + bounds[i], np.float32(0))
        bounds[i] = np.sqrt(least) - own_error - errors[i]


@kernel(error_model="numpy")
def _encode(
    vectors: In2D[Floats], center: In1D[Floats], scale: float,
    steps: In1D[Singles], words: Out2D[Codes], squares: Out1D[Singles], errors: Out1D[Singles],
) -> None:  # fmt: skip
    point = np.empty(len(center), np.float32)
    for row in range(len(vectors)):
        float32.downcast_into(point, vectors[row], center, scale)
        square = error = 0.0
        for column in range(len(point)):
            if point[column] != 0:
                value = _clipped(point[column], steps[column])
                code = np.rint(value / steps[column])
                words[column, row // 2] += int(code) << 8 * (row % 2)
                square += (code * steps[column]) ** 2
                error += (code * steps[column] - value) ** 2
        squares[row], errors[row] = square, math.sqrt(error) * (1 + ROUNDOFF)
