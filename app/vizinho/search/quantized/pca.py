"""PCA: the few principal axes whose lower bound on the distance already prunes most rows."""

import threading
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from vizinho.arrays import Floats, Ints, Singles
from vizinho.search.sampling import sample_rows

# Judgements, which trade the time of a build for a better choice of axes.
SAMPLE_ROWS, PROBES = 4096, 64
MOST_AXES, STEP = 512, 8
# Up to this width, rotating pays even if every axis is kept: it makes the leaves' boxes tighter.
ALWAYS_ROTATED = 32
# A tile is scored further while any of its rows survives. Its 64 are alike, and count as this many.
ROWS_OF_A_TILE = 16
# The first stage ends where at most this share of the rows survives, and each next twice as far.
FIRST_SURVIVING = 1 / 5

# BLAS threads spin after their work, and their number is set for the whole process.
_BLAS, _BLAS_LOCK = ThreadpoolController(), threading.Lock()


class Projection(NamedTuple):
    """Orthonormal axes, a multiple of four or none, and where each stage of a scan ends."""

    axes: Singles
    stops: Ints

    @classmethod
    def none(cls, width: int) -> "Projection":
        return cls(np.empty((0, width), np.float32), np.array([width + width % 2]))

    @classmethod
    def cheapest(cls, points: Singles) -> "Projection":
        """Return the projection under which a sample of the rows is cheapest to search."""
        count, width = points.shape
        rows = sample_rows(points, SAMPLE_ROWS)
        with _BLAS_LOCK, _BLAS.limit(limits=1, user_api="blas"):
            axes = _principal_axes(rows, min(MOST_AXES, width))
            axes = np.pad(axes, ((0, -len(axes) % 4), (0, 0)))
            if width <= ALWAYS_ROTATED:
                return cls(axes, np.array([len(axes)]))
            surviving = _surviving_fractions(rows, axes)
        kept = np.minimum(STEP * np.arange(1, len(surviving) + 1), len(axes))
        # A rough cost per row, in units of one scored column: the columns that its tile gets to,
        # its point if it survives them all, and projecting the query.
        scored = STEP * np.cumsum([1, *np.minimum(1, ROWS_OF_A_TILE * surviving[:-1])])
        costs = scored + surviving * (1600 + 20 * width) + 4 * kept * width / count
        # Stages have a cost of their own, which a small saving does not repay.
        if costs.min() > 2 / 3 * width:
            return cls.none(width)
        last = kept[costs.argmin()]
        stops = max(2 * STEP, kept[np.argmax(surviving <= FIRST_SURVIVING)]) << np.arange(8)
        return cls(axes[:last].copy(), np.append(stops[1.25 * stops < last], last))


def _principal_axes(rows: Singles, count: int) -> Singles:
    """Approximate the leading axes by randomised subspace iteration, linear in the width."""
    # An outlier gets no more say than a typical row.
    rows = rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1)
    rows -= rows.mean(axis=0)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count))
    for _ in range(2):
        basis = np.linalg.qr((rows.T @ (rows @ basis.astype(np.float32))).astype(np.float64)).Q
    inside = (rows @ basis.astype(np.float32)).astype(np.float64)
    rotation = np.linalg.eigh(inside.T @ inside).eigenvectors[:, ::-1]
    return np.ascontiguousarray((basis @ rotation).T, np.float32)


def _surviving_fractions(rows: Singles, axes: Singles) -> Floats:
    """Return, for each further step of axes, the fraction of rows that they fail to prune."""
    squared = _squared_distances(rows)
    # A probe's second neighbour in the sample stands for its k-th among all rows.
    kth = np.sort(squared, axis=1)[:, :3].max(axis=1, keepdims=True)
    projected, squared = rows @ axes.T, np.zeros_like(squared)
    fractions = []
    for start in range(0, len(axes), STEP):
        squared += _squared_distances(projected[:, start : start + STEP])
        fractions.append(np.count_nonzero(squared <= kth) / squared.size)
    return np.array(fractions)


def _squared_distances(rows: Singles) -> Singles:
    probes, squares = sample_rows(rows, PROBES), np.einsum("ij,ij->i", rows, rows)
    squared: Singles = sample_rows(squares, PROBES)[:, np.newaxis] + squares - 2 * probes @ rows.T
    return squared
