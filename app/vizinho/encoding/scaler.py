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
    blocks = (
        raw[:, at : at + _POSITIONS_AT_ONCE] for at in range(0, raw.shape[1], _POSITIONS_AT_ONCE)
    )
    fits = [fit_positions(np.ascontiguousarray(one).T.copy(), scaling, fill) for one in blocks]
    medians, centers, scales = np.hstack(fits).tolist()
    return NumberFit(medians=medians, centers=centers, scales=scales)


def fit_positions(values: Floats, scaling: Scaling, fill: float | None) -> Floats:
    """Return what stands for a gap, the center and the scale, each for every position.

    `values` has a row for each position, and is overwritten.
    """
    if not values.size:
        values = np.zeros((len(values), 1))
    if fill is not None:
        values[np.isnan(values)] = fill
    medians = np.array([_fill_with_median(one) for one in values])
    gaps = medians if fill is None else np.full_like(medians, fill)
    if scaling == "none":
        return np.array([gaps, np.zeros_like(gaps), np.ones_like(gaps)])
    low, high = values.min(axis=1), values.max(axis=1)
    if scaling == "minmax":
        centers, scales = low, high - low
    elif scaling == "robust":
        first, third = np.percentile(values, [25, 75], axis=1)
        centers, scales = medians, np.where(third > first, third - first, 1)
    else:
        # Squares of extreme values vanish or overflow. A power of two scales them exactly.
        units = np.ldexp(0.5, np.frexp(np.maximum(-low, high))[1])
        values /= units[:, None]
        means = values.mean(axis=1)
        values -= means[:, None]
        centers, scales = means * units, np.sqrt(np.square(values, out=values).mean(axis=1)) * units
    return np.array([gaps, np.where(low < high, centers, low), np.where(low < high, scales, 0)])


def _fill_with_median(values: Floats) -> float:
    """Return the median, or 0 if there is no value, and put it in the gaps. The order is lost."""
    median, filled = 0.0, len(values) - np.count_nonzero(np.isnan(values))
    if filled:
        middle = filled // 2
        values.partition(middle)  # NaN counts as the largest
        median = float(values[middle] + values[: middle + filled % 2].max()) / 2
    if filled < len(values):
        values[np.isnan(values)] = median
    return median
