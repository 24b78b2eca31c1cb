"""The few principal axes along which most rows can already be told to be too far."""

import threading
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from vizinho.arrays import Floats, Singles
from vizinho.search.frame import sample
from vizinho.search.simd import RUN

SAMPLE_ROWS, PROBES = 4096, 64
MOST_AXES, STEP = 384, 8
# Up to this width, rotating pays even if every axis is kept: it makes the cells' boxes tighter.
ALWAYS_ROTATED = 32

# BLAS threads spin after their work, and their number is set for the whole process.
_BLAS, _BLAS_LOCK = ThreadpoolController(), threading.Lock()


class Projection(NamedTuple):
    """Orthonormal axes, a multiple of four or none. Every row is swept on the first `swept`."""

    axes: Singles
    swept: int

    @classmethod
    def none(cls, width: int) -> "Projection":
        return cls(np.empty((0, width), np.float32), width + width % 2)

    @classmethod
    def cheapest(cls, points: Singles) -> "Projection":
        """Return the projection under which a sample of the rows is cheapest to search."""
        count, width = points.shape
        rows = sample(points, SAMPLE_ROWS)
        with _BLAS_LOCK, _BLAS.limit(limits=1, user_api="blas"):
            axes = _principal_axes(rows, min(MOST_AXES, width))
            axes = np.pad(axes, ((0, -len(axes) % 4), (0, 0)))
            if width <= ALWAYS_ROTATED:
                return cls(axes, len(axes))
            left = _shares_left(rows, axes)
        kept = np.minimum(STEP * np.arange(1, len(left) + 1), len(axes))
        swept = kept[:, np.newaxis]
        # Per row, in the time of one swept column: sweeping, the other axes for the rows left,
        # the float32 copies of those left even then, and projecting the query.
        rest = np.ceil((kept - swept) / RUN) * RUN
        others = np.where(rest > 0, left[:, np.newaxis] * (400 + 2 * rest), 0)
        costs = swept + others + left * (800 + 5 * width) + 4 * kept * width / count
        costs[kept < swept] = np.inf
        best, last = np.unravel_index(costs.argmin(), costs.shape)
        if costs[best, last] > width:
            return cls.none(width)
        return cls(axes[: kept[last]].copy(), int(kept[best]))


def _principal_axes(rows: Singles, count: int) -> Singles:
    """Approximate the leading axes by subspace iteration, in time linear in the width."""
    # An outlier gets no more say than a typical row.
    rows = rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1)
    rows -= rows.mean(axis=0)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count))
    for _ in range(2):
        basis = np.linalg.qr((rows.T @ (rows @ basis.astype(np.float32))).astype(np.float64)).Q
    inside = (rows @ basis.astype(np.float32)).astype(np.float64)
    rotation = np.linalg.eigh(inside.T @ inside).eigenvectors[:, ::-1]
    return np.ascontiguousarray((basis @ rotation).T, np.float32)


def _shares_left(rows: Singles, axes: Singles) -> Floats:
    """Return, for each further step of axes, the share of rows that they fail to rule out."""
    totals = _squared_distances(rows)
    # A probe's second neighbour in the sample stands for its k-th among all rows.
    reach = np.sort(totals, axis=1)[:, :3].max(axis=1, keepdims=True)
    projected, totals = rows @ axes.T, np.zeros_like(totals)
    shares = []
    for start in range(0, len(axes), STEP):
        totals += _squared_distances(projected[:, start : start + STEP])
        shares.append(np.count_nonzero(totals <= reach) / totals.size)
    return np.array(shares)


def _squared_distances(rows: Singles) -> Singles:
    probes, squares = sample(rows, PROBES), np.einsum("ij,ij->i", rows, rows)
    totals: Singles = sample(squares, PROBES)[:, np.newaxis] + squares - 2 * probes @ rows.T
    return totals
