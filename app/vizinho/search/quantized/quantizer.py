"""Scalar quantization to int16. Codes are no further apart than points, but for a known error."""

import math
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Singles
from vizinho.kernels import In2D, Out2D, inlined, inlined_unordered, kernel
from vizinho.search import float32
from vizinho.search.distance import MANHATTAN
from vizinho.search.float32 import ROUNDOFF
from vizinho.search.sampling import sample_rows
from vizinho.search.simd import Codes
from vizinho.search.threads import parallel_for

# No code is longer, so differences fit 16 bits, and squared distances 31: (2 × 16,000)² < 2³¹.
CODE_RANGE = 16_000
# Manhattan distances saturate in two halves of 65,535 each; typical ones should stay below that.
TYPICAL_MANHATTAN_NORM = 40_000
# Judgements: rows this many times further out than the median are clipped, to keep the steps
# fine; and this many rows are worth another thread.
OUTLIER_RATIO, ROWS_AT_ONCE = 8, 16_384


class ScalarQuantizer(NamedTuple):
    """A point is multiplied by `gain`, clipped, projected on the axes if any, and rounded."""

    gain: float
    axes: Singles

    @classmethod
    def fit(cls, formula: int, points: Singles, axes: Singles) -> "ScalarQuantizer":
        rows = sample_rows(points, float32.SAMPLE_ROWS).astype(np.float64)
        rows = rows[rows.any(axis=1)]
        if not len(rows):
            return cls(1.0, axes)
        sizes = np.linalg.norm(rows, np.inf if formula == MANHATTAN else 2, axis=1)
        gain = CODE_RANGE / min(1.5 * sizes.max(), OUTLIER_RATIO * np.median(sizes))
        if formula == MANHATTAN:
            gain = min(gain, TYPICAL_MANHATTAN_NORM / np.median(np.abs(rows).sum(axis=1)))
        return cls(float(gain), axes)

    def codes(self, formula: int, points: Singles, width: int, threads: int) -> tuple[Codes, float]:
        """Return the rows' codes, padded to this width, and their largest error."""
        codes, errors = np.zeros((len(points), width), np.int16), []

        def fill(part: slice) -> None:
            scratch = np.empty((2, max(points.shape[1], len(self.axes))), np.float32)
            errors.append(_encode_rows(formula, points[part], *self, codes[part], scratch))

        parallel_for(fill, len(points), ROWS_AT_ONCE, threads if len(points) > ROWS_AT_ONCE else 1)
        return codes, max(errors)


@inlined_unordered
def _project(values: Singles, axes: Singles, projected: Singles) -> None:
    """Take the axes four at a time, which quarters the loads of the values."""
    for axis in range(0, len(axes), 4):
        a = b = c = d = np.float32(0)
        four = axes[axis : axis + 4]
        for i in range(len(values)):
            a += values[i] * four[0, i]
            b += values[i] * four[1, i]
            c += values[i] * four[2, i]
            d += values[i] * four[3, i]
        projected[axis], projected[axis + 1], projected[axis + 2], projected[axis + 3] = a, b, c, d


@inlined
def encode(
    formula: int, point: Singles, gain: float, axes: Singles, code: Codes, scratch: Singles
) -> float:
    """Write the point's code, and return a bound on how far rounding has moved it."""
    width, length = len(point), float32.norm(formula, point)
    values, spare = scratch[0, :width], scratch[1]
    if formula != MANHATTAN:
        # Pulling points in to a ball never moves them apart; for Manhattan, only a box is safe.
        gain = min(gain, CODE_RANGE / (length + float32.FLOOR))
    for i in range(width):
        values[i] = min(max(point[i] * gain, -CODE_RANGE), CODE_RANGE)
    if len(axes):
        _project(values, axes, spare)
        values = spare[: len(axes)]
    for i in range(len(values)):
        whole = np.rint(values[i])
        code[i] = np.int32(whole)
        values[i] -= whole
    arithmetic = (2 + math.sqrt(len(axes)) * (width + 4)) * ROUNDOFF
    return float32.norm(formula, values) + arithmetic * min(length * gain, width * CODE_RANGE)


@kernel(_nrt=False)
def _encode_rows(
    formula: int, points: In2D[Singles], gain: float, axes: In2D[Singles],
    codes: Out2D[Codes], scratch: Out2D[Singles],
) -> float:  # fmt: skip
    error = 0.0
    for row in range(len(points)):
        error = max(error, encode(formula, points[row], gain, axes, codes[row], scratch))
    return error
