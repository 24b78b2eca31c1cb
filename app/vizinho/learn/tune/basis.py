"""The terms of a learned distance: each dimension, and ramps along the numeric ones."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Singles
from vizinho.encoding import Dimension
from vizinho.learn.tuning import Term, Tuning
from vizinho.search import Metric

# Judgements: more ramps follow finer curves, but the ridge fit costs the cube of their number.
MAX_RAMPS_EACH, MIN_RAMPS_EACH, MAX_RAMPS = 32, 4, 600


class Loadings(NamedTuple):
    """A [terms, coordinates] matrix, as its diagonal columns followed by its dense ones.

    Whole, it would grow with the square of a wide table's width.
    """

    diagonal: Floats
    dense: Floats

    def project(self, values: Floats) -> Floats:
        return np.hstack([values[:, : len(self.diagonal)] * self.diagonal, values @ self.dense])

    def scaled(self, factors: Singles) -> "Loadings":
        count = len(self.diagonal)
        return Loadings(self.diagonal * factors[:count], self.dense * factors[count:])

    def mixed(self, mixing: Singles) -> "Loadings":
        whole = np.hstack([np.eye(len(self.dense), len(self.diagonal)) * self.diagonal, self.dense])
        return Loadings(np.empty(0), whole @ mixing)

    def row(self, term: int) -> dict[int, float]:
        """Return a term's factors by coordinate, without the zeros."""
        factors = {term: self.diagonal[term]} if term < len(self.diagonal) else {}
        factors |= enumerate(self.dense[term].tolist(), len(self.diagonal))
        # Further digits are noise, and would double the size of what is stored.
        return {place: float(f"{factor:.5g}") for place, factor in factors.items() if factor}


class Basis:
    """Terms fitted to some rows. The first are the dimensions themselves, in order."""

    def __init__(self, vectors: Floats, dimensions: list[Dimension]) -> None:
        self.dimensions = dimensions
        self.width = width = len(dimensions)
        numeric = np.array([d.kind not in ("category", "text") for d in dimensions])
        # Categories and words keep their scale, or the rarest would count the most.
        means = np.where(numeric, vectors.mean(axis=0), 0.0)
        deviations = np.where(numeric, _deviations(vectors), 1.0)

        each = int(min(MAX_RAMPS_EACH, len(vectors) ** 0.5 / 2, MAX_RAMPS / max(1, numeric.sum())))
        ramps = [
            (source, low, high - low)
            for source in np.flatnonzero(numeric & (each >= MIN_RAMPS_EACH))
            for low, high in pairwise(_knots(vectors[:, source], each))
        ]
        sources, lows, spans = np.array(ramps).reshape(-1, 3).T
        self.sources = np.concatenate([np.arange(width), sources]).astype(np.int64)
        self._lows = np.concatenate([means, lows])
        self._spans = np.concatenate([deviations, spans])

        with np.errstate(over="ignore"):  # Only on a ramp, which is then clipped.
            self.values = (vectors[:, self.sources] - self._lows) / self._spans
        """Each row's terms, centred."""
        self.values[:, width:] = self.values[:, width:].clip(0, 1)
        self.values -= self.values.mean(axis=0)

    def tuning(
        self, loadings: Loadings, rare_weights: dict[str, float], replaces: Metric
    ) -> Tuning:
        """Return the map whose coordinates are `loadings.project(values)`, in its stored form."""
        terms = []
        for index, source in enumerate(self.sources):
            column, part, _, center, scale = self.dimensions[source]
            low, span = self._lows[index] * scale + center, self._spans[index] * scale
            ramp, row = index >= self.width, loadings.row(index)
            terms += [Term(column=column, part=part, low=low, span=span, ramp=ramp, loadings=row)]
        return Tuning(
            importance=self._importance(loadings),
            replaces=replaces,
            width=len(loadings.diagonal) + loadings.dense.shape[1],
            terms=terms,
            unseen=self._typical_category_weights(terms) | rare_weights,
        )

    def _importance(self, loadings: Loadings) -> dict[str, float]:
        # Raw vectors are one column, whose positions are what the user sees as columns.
        by_position = len({(d.column, d.kind) for d in self.dimensions}) == 1
        terms_of = defaultdict(list)
        for index, source in enumerate(self.sources):
            column, part, kind, _, _ = self.dimensions[source]
            name = f"{column}[{part}]" if by_position and kind == "vector" else column
            terms_of[name].append(index)
        values = self.values[:: 1 + len(self.values) // 2000]
        diagonal = np.pad(loadings.diagonal, (0, len(self.sources) - len(loadings.diagonal)))
        on_diagonal = np.sum(values**2, axis=0) * diagonal**2
        variances = {
            name: on_diagonal[own].sum() + np.sum((values[:, own] @ loadings.dense[own]) ** 2)
            for name, own in terms_of.items()
        }
        total = sum(map(float, variances.values())) or 1.0
        ranked = sorted(variances, key=variances.__getitem__, reverse=True)
        return {name: round(float(variances[name] / total), 4) for name in ranked}

    def _typical_category_weights(self, terms: list[Term]) -> dict[str, float]:
        weights = defaultdict(list)
        for dimension, term in zip(self.dimensions, terms, strict=False):
            if dimension.kind == "category":
                weights[dimension.column].append(math.hypot(*term.loadings.values()))
        return {column: float(np.median(found)) for column, found in weights.items()}


def _deviations(vectors: Floats) -> Floats:
    """Return each column's standard deviation, however tiny; 1 for a constant column."""
    ranges = np.ptp(vectors, axis=0)
    deviations = ranges * ((vectors - vectors[0]) / np.where(ranges > 0, ranges, 1)).std(axis=0)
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
