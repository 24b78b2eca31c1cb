"""Imputation and then scaling, with the results of scikit-learn's."""

import math

import numpy as np
from pydantic import BaseModel

from vizinho.arrays import Floats, Ints
from vizinho.kernels import In2D, Out1D, Out2D, Strided2D, inlined, kernel
from vizinho.vocabulary import Scaling

# A tiny scale can blow a value up. The square of this, summed over any likely width, is finite.
LARGEST_SCALED = 1e150
# Two cache lines of each row are gathered at a time, which keeps transposing within the cache.
_POSITIONS_AT_ONCE = 16
# One value this many scales out outweighs a million rows in the variance, so the scale is stale.
_FARTHEST = 1000


class NumberFit(BaseModel):
    """For each position of a number, date or vector column: encoded = (raw - center) / scale."""

    medians: list[float]
    """What stands for a missing number: the median, unless the dataset has a `fill`."""
    centers: list[float]
    scales: list[float]
    """Zero for a constant, which is left out."""


class Scaler:
    """Applies the fits of one column, or of several side by side, from dimension `start` on."""

    def __init__(self, fits: list[NumberFit], start: int = 0, reverse: bool = False) -> None:
        rows = [row for f in fits for row in zip(f.medians, f.centers, f.scales, strict=True)]
        self.size, self._start = len(rows), start
        self.kept = [at for at, (_, _, scale) in enumerate(rows) if scale][:: -1 if reverse else 1]
        """For each dimension, the position that it comes from."""
        self._picks = np.array(self.kept, int) if reverse or len(self.kept) < len(rows) else None
        self._fits = np.array([[rows[at][field] for at in self.kept] for field in range(3)])
        """The kept medians, centers and scales."""
        self.is_identity = not reverse and all(row[1:] == (0, 1) for row in rows)

    def write(self, raw: Floats, vectors: Floats) -> None:
        """Encode `raw`, which has a row for each vector and `size` positions, NaN where missing."""
        assert raw.shape == (len(vectors), self.size)  # The kernel checks no bounds.
        raw = raw if self._picks is None else raw.take(self._picks, axis=1)
        _scale(np.ascontiguousarray(raw, np.float64), self._fits, vectors, self._start)


@inlined
def _scaled(value: float, median: float, center: float, scale: float) -> float:
    value = median if math.isnan(value) else value
    return min(max((value - center) / scale, -LARGEST_SCALED), LARGEST_SCALED)


# It keeps the GIL: it runs once for each column of a request, and winning that back can be slow.
@kernel(nogil=False, _nrt=False)
def _scale(raw: In2D[Floats], fits: In2D[Floats], vectors: Out2D[Floats], start: int) -> None:
    if raw.shape[1] == 1:  # The inner loop below would take longer to set up than to run.
        for row in range(len(raw)):
            vectors[row, start] = _scaled(raw[row, 0], fits[0, 0], fits[1, 0], fits[2, 0])
        return
    for row in range(len(raw)):
        values, encoded = raw[row], vectors[row, start:]
        for i in range(len(values)):
            encoded[i] = _scaled(values[i], fits[0, i], fits[1, i], fits[2, i])


def find_misfits(raw: Floats, fit: NumberFit, scaling: Scaling) -> list[int]:
    """Return, for each position, a row where a constant varies or a scale is far outgrown."""
    if scaling == "none":
        return []
    rows = np.full(raw.shape[1], -1)
    # Outliers do not move a robust scale, so a refit would not help.
    farthest = math.inf if scaling == "robust" else _FARTHEST
    _find_misfits(raw, np.array([fit.medians, fit.centers, fit.scales]), farthest, rows)
    return [row for row in rows.tolist() if row >= 0]


@kernel(nogil=False, _nrt=False)
def _find_misfits(
    raw: Strided2D[Floats], fits: In2D[Floats], farthest: float, rows: Out1D[Ints]
) -> None:
    for row in range(len(raw)):
        for i in range(len(rows)):
            value = fits[0, i] if math.isnan(raw[row, i]) else raw[row, i]
            if abs(value - fits[1, i]) > (farthest * fits[2, i] if fits[2, i] else 0):
                rows[i] = row


def fit_scaler(raw: Floats, scaling: Scaling, fill: float | None) -> NumberFit:
    fits = [
        _fit_position(values, scaling, fill)
        for at in range(0, raw.shape[1], _POSITIONS_AT_ONCE)
        for values in np.ascontiguousarray(raw[:, at : at + _POSITIONS_AT_ONCE]).T.copy()
    ]
    medians, centers, scales = map(list, zip(*fits, strict=True))
    return NumberFit(medians=medians, centers=centers, scales=scales)


def _fit_position(
    values: Floats, scaling: Scaling, fill: float | None
) -> tuple[float, float, float]:
    """Return what stands for a gap, the center and the scale. `values` is overwritten."""
    if fill is not None:
        values[np.isnan(values)] = fill
    filled = len(values) - int(np.count_nonzero(np.isnan(values)))
    if not filled:
        return fill or 0.0, 0.0, float(scaling == "none")
    middle = filled // 2
    values.partition(middle)  # NaN counts as the largest
    median = float(values[middle] + values[: middle + filled % 2].max()) / 2
    gap = median if fill is None else fill
    if scaling == "none":
        return gap, 0.0, 1.0
    if filled < len(values):
        values[np.isnan(values)] = median
    low, high = float(values.min()), float(values.max())
    if low == high:
        return gap, low, 0.0
    if scaling == "minmax":
        return gap, low, high - low
    if scaling == "robust":
        first, third = np.percentile(values, [25, 75])
        return gap, median, float(third - first) or 1.0
    # Squares of extreme values vanish or overflow; a power of two scales them and changes no digit.
    unit = math.ldexp(0.5, math.frexp(max(-low, high))[1])
    values /= unit
    mean = values.mean()
    values -= mean
    return gap, float(mean * unit), math.sqrt(np.square(values, out=values).mean()) * unit
