"""The bound that conformal prediction takes from its calibration rows' nonconformity scores."""

import math

import numpy as np

from vizinho.arrays import Ints


def bounding_rank(rows: Ints | int, coverage: float) -> Ints:
    """Return which score, from the lowest, bounds a new row's that often; else the last."""
    # Without the rounding, 0.9 x 10 could come out just above 9 in floating point.
    return np.asarray(np.ceil(np.round(np.add(rows, 1) * coverage, 9)).clip(1, rows), np.int64)


def rows_needed(coverage: float, spare: int = 0) -> int:
    """Return the fewest rows that have such a score, with `spare` more above it."""
    return math.ceil(round((coverage + spare) / max(1 - coverage, 1e-18), 6))
