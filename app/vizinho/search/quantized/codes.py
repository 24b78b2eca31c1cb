"""Int16 codes of the float32 copies: never further apart than they are, but for a known error."""

import math
from typing import NamedTuple

import numba
import numpy as np

from vizinho.arrays import Singles
from vizinho.kernels import inlined, inlined_unordered, kernel, reads, writes
from vizinho.search import frame
from vizinho.search.distance import MANHATTAN
from vizinho.search.frame import ROUNDOFF
from vizinho.search.simd import RUN, Codes
from vizinho.search.threads import share

# No code is longer, so that squared distances fit 31 bits and differences fit 16.
LONGEST = 16_000
# Manhattan totals saturate in two 16-bit halves; typical ones should stay below that.
TYPICAL_MANHATTAN_NORM = 40_000
# Rows this many times further out than the typical one are clipped, to keep the steps fine.
OUTLYING = 8
ROWS_AT_ONCE = 16_384


class Coding(NamedTuple):
    """A copy is multiplied by `gain`, clipped, projected on the axes if any, and rounded."""

    gain: float
    axes: Singles

    @classmethod
    def fit(cls, formula: int, points: Singles, axes: Singles) -> "Coding":
        rows = frame.sample(points, frame.SAMPLE_ROWS).astype(np.float64)
        rows = rows[rows.any(axis=1)]
        if not len(rows):
            return cls(1.0, axes)
        sizes = np.linalg.norm(rows, np.inf if formula == MANHATTAN else 2, axis=1)
        gain = LONGEST / min(1.5 * sizes.max(), OUTLYING * np.median(sizes))
        if formula == MANHATTAN:
            gain = min(gain, TYPICAL_MANHATTAN_NORM / np.median(np.abs(rows).sum(axis=1)))
        return cls(float(gain), axes)

    def codes(self, formula: int, points: Singles, swept: int, threads: int) -> tuple[Codes, float]:
        """Return the rows' codes, in whole runs past `swept`, and the largest of their errors."""
        rest = -(-max(len(self.axes) - swept, 0) // RUN) * RUN
        codes, errors = np.zeros((len(points), swept + rest), np.int16), []

        def fill(part: slice) -> None:
            scratch = np.empty((2, max(points.shape[1], len(self.axes))), np.float32)
            errors.append(_encode_rows(formula, points[part], *self, codes[part], scratch))

        share(fill, len(points), ROWS_AT_ONCE, threads if len(points) > ROWS_AT_ONCE else 1)
        return codes, max(errors)


CODING_ARGUMENTS = (numba.float64, reads("float32", 2))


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
    """Write the copy's code, and return a bound on how far rounding has moved it."""
    width, length = len(point), frame.norm(formula, point)
    values, spare = scratch[0, :width], scratch[1]
    if formula != MANHATTAN:
        # Pulling points in to a ball never moves them apart; for Manhattan, only a box is safe.
        gain = min(gain, LONGEST / (length + frame.FLOOR))
    for i in range(width):
        values[i] = min(max(point[i] * gain, -LONGEST), LONGEST)
    if len(axes):
        _project(values, axes, spare)
        values = spare[: len(axes)]
    for i in range(len(values)):
        whole = np.rint(values[i])
        code[i] = np.int32(whole)
        values[i] -= whole
    arithmetic = (
        (2 + math.sqrt(len(axes)) * (width + 4)) * ROUNDOFF * min(length * gain, width * LONGEST)
    )
    return frame.norm(formula, values) + arithmetic


@inlined
def squared_length(code: Codes) -> int:
    total = 0
    for i in range(len(code)):
        total += code[i] * code[i]
    return total


@kernel(
    (numba.int64, reads("float32", 2), *CODING_ARGUMENTS, writes("int16", 2), writes("float32", 2)),
    _nrt=False,
)
def _encode_rows(
    formula: int, points: Singles, gain: float, axes: Singles, codes: Codes, scratch: Singles
) -> float:
    error = 0.0
    for row in range(len(points)):
        error = max(error, encode(formula, points[row], gain, axes, codes[row], scratch))
    return error
