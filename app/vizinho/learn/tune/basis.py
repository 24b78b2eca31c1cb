"""The terms of a learned distance: each dimension, and ramps along the numeric ones."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy import sparse

from vizinho.arrays import Floats
from vizinho.encoding import Dimension
from vizinho.learn.tuning import Term, Tuning
from vizinho.search import Metric

MAX_RAMPS_EACH, MIN_RAMPS_EACH, MAX_RAMPS = 32, 4, 600


class Basis:
    """Terms fitted to some rows. The first are the dimensions themselves, in order."""

    def __init__(self, placed: Floats, dimensions: list[Dimension]) -> None:
        self.dimensions = dimensions
        self.width = width = len(dimensions)
        numeric = np.array([d.kind not in ("category", "text") for d in dimensions])
        # Categories and words keep their scale, or the rarest would count the most.
        means = np.where(numeric, placed.mean(axis=0), 0.0)
        deviations = np.where(numeric, _deviations(placed), 1.0)

        each = int(min(MAX_RAMPS_EACH, len(placed) ** 0.5 / 2, MAX_RAMPS / max(1, numeric.sum())))
        ramps = [
            (source, low, high - low)
            for source in np.flatnonzero(numeric & (each >= MIN_RAMPS_EACH))
            for low, high in pairwise(_knots(placed[:, source], each))
        ]
        sources, lows, spans = np.array(ramps).reshape(-1, 3).T
        self.sources = np.concatenate([np.arange(width), sources]).astype(np.int64)
        self._lows = np.concatenate([means, lows])
        self._spans = np.concatenate([deviations, spans])

        with np.errstate(over="ignore"):  # Only on a ramp, which is then clipped.
            self.values = (placed[:, self.sources] - self._lows) / self._spans
        """Each row's terms, centred."""
        self.values[:, width:] = self.values[:, width:].clip(0, 1)
        self.values -= self.values.mean(axis=0)

    def tuning(self, loadings: sparse.csr_array, replaces: Metric) -> Tuning:
        """Return the map whose coordinates are `values @ loadings`, in its stored form."""
        terms = []
        for index, source in enumerate(self.sources):
            column, part, _, center, scale = self.dimensions[source]
            entries = slice(*loadings.indptr[index : index + 2])
            # Further digits are noise, and would double the size of what is stored.
            factors = [float(f"{factor:.5g}") for factor in loadings.data[entries].tolist()]
            terms.append(
                Term(
                    column=column,
                    part=part,
                    low=self._lows[index] * scale + center,
                    span=self._spans[index] * scale,
                    ramp=index >= self.width,
                    loadings=dict(zip(loadings.indices[entries].tolist(), factors, strict=True)),
                )
            )
        return Tuning(
            importance=self._importance(loadings),
            replaces=replaces,
            width=loadings.shape[1],
            terms=terms,
            unseen=self._typical_category_weights(loadings),
        )

    def _importance(self, loadings: sparse.csr_array) -> dict[str, float]:
        # Raw vectors are one column, whose positions are what the user sees as columns.
        by_position = len({(d.column, d.kind) for d in self.dimensions}) == 1
        terms_of = defaultdict(list)
        for index, source in enumerate(self.sources):
            column, part, kind, _, _ = self.dimensions[source]
            terms_of[f"{column}[{part}]" if by_position and kind == "vector" else column].append(
                index
            )
        values = self.values[:: 1 + len(self.values) // 2000]
        alone = np.sum(values**2, axis=0) * loadings.power(2).sum(axis=1)

        def variance(terms: list[int]) -> float:
            if len(terms) == 1:  # Thousands of positions would be slow to slice one by one.
                return float(alone[terms[0]])
            own = loadings[terms]
            return float(np.sum((values[:, terms] @ own[:, np.unique(own.indices)]) ** 2))

        variances = {name: variance(terms) for name, terms in terms_of.items()}
        total = sum(variances.values()) or 1.0
        ranked = sorted(variances, key=variances.__getitem__, reverse=True)
        return {name: round(variances[name] / total, 4) for name in ranked}

    def _typical_category_weights(self, loadings: sparse.csr_array) -> dict[str, float]:
        lengths = np.sqrt(loadings.power(2).sum(axis=1))
        weights = defaultdict(list)
        for dimension, length in zip(self.dimensions, lengths, strict=False):
            if dimension.kind == "category":
                weights[dimension.column].append(length)
        return {column: float(np.median(found)) for column, found in weights.items()}


def _deviations(placed: Floats) -> Floats:
    """Return each column's standard deviation, however tiny; 1 for a constant column."""
    ranges = np.ptp(placed, axis=0)
    deviations = ranges * ((placed - placed[0]) / np.where(ranges > 0, ranges, 1)).std(axis=0)
    return np.where(deviations > 0, deviations, 1.0)


def _knots(values: Floats, ramps: int) -> Floats:
    distinct = np.unique(values)
    if len(distinct) <= ramps:
        return distinct if len(distinct) > 2 else distinct[:0]
    # Half by rows and half by distinct values, so that a column of mostly zeros gets some too.
    shares = np.linspace(0, 1, ramps // 2 * 2 + 1)
    return np.union1d(
        np.quantile(values, shares[::2], method="nearest"),
        np.quantile(distinct, shares[1::2], method="nearest"),
    )
