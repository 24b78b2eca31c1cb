"""A learned distance, as it is stored and applied."""

import math
from collections import defaultdict
from collections.abc import Callable, Container

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vizinho.arrays import Floats, Ints
from vizinho.encoding import Dimension, Encoder
from vizinho.encoding.kinds.embedded_text import MEANING_PART
from vizinho.kernels import In1D, In2D, Out2D, Strided2D, kernel
from vizinho.learn.hold_out import HoldOut
from vizinho.learn.network import Network
from vizinho.search import Metric

# Far past any stored row, yet small enough that squared distances stay finite.
LARGEST_TERM = 1e110


class Term(BaseModel):
    """The number (value - low) / span for one encoded dimension, and what it adds to a row."""

    column: str
    part: str
    low: float
    """In the column's own units, as is the span, so that a refitted encoder changes nothing."""
    span: float
    ramp: bool
    """Whether it is held between 0 and 1. Ramps add up to any piecewise linear curve."""
    loadings: dict[int, float]
    """The factor by which it enters each coordinate."""


class Tuning(BaseModel):
    """A map from encoded rows to coordinates in which Euclidean neighbours predict better."""

    importance: dict[str, float] = {}
    """Each column's share of how much the error rises without one, largest first."""
    replaces: Metric
    """The metric that the dataset had untuned. Under cosine, the map starts from unit vectors."""
    width: int
    terms: list[Term] = []
    """The map of a tuning that was stored in format 1. Later ones have a network instead."""
    network: Network | None = None
    kept: dict[str, float] = {}
    """The columns whose encoded dimensions are further coordinates, each with its weight."""
    meaning_only: bool = False
    """Whether an embedded text's characters are left out of those."""
    unseen: dict[str, float] = {}
    """For each category column, the weight of a value that is rare or arrives later."""
    typical: float | None = None
    """The weight of a column that was constant. Without it, that follows from the terms."""
    hold_out: HoldOut = HoldOut()

    def bind(self, encoder: Encoder) -> Callable[[Floats], Floats]:
        """Return the map for rows from this encoder. A row's result is the same in any batch."""
        dimensions = term_dimensions(encoder, self.replaces)
        places = {(d.column, d.part): place for place, d in enumerate(dimensions)}
        terms = [term for term in self.terms if (term.column, term.part) in places]
        inputs = self.network.inputs if self.network else []
        known = {(term.column, term.part) for term in terms} | {(i.column, i.part) for i in inputs}
        width = self.width
        weights = defaultdict(self._typical_weight, {c: w for c, w in self.unseen.items() if w})
        entries = len(encoder.sparse_columns)
        rare_weights = np.array([weights[column] for column in encoder.sparse_columns])
        # What the tuning never saw, a new value or a column that was constant, gets a coordinate.
        kept = set(kept_places(encoder, self.kept, self.meaning_only))
        for at, (column, part, _, low, span) in enumerate(dimensions[: len(dimensions) - entries]):
            if at in kept or (column, part) not in known:
                own = {width: self.kept.get(column) or weights[column]}
                terms += [
                    Term(column=column, part=part, low=low, span=span, ramp=False, loadings=own)
                ]
                width += 1

        sources = np.array([places[term.column, term.part] for term in terms], np.int64)
        shapes = np.array(
            [_shape(term, dimensions[source]) for term, source in zip(terms, sources, strict=True)]
        ).reshape(-1, 4)
        ends = np.cumsum([0, *(len(term.loadings) for term in terms)])
        pairs = np.array([pair for term in terms for pair in sorted(term.loadings.items())])
        pairs = pairs.reshape(-1, 2)
        coordinates, factors = pairs[:, 0].astype(np.uint32), pairs[:, 1].copy()
        network = self.network and self.network.bind(encoder, dimensions)
        is_unit = self.replaces.name == "cosine"

        def apply(encoded: Floats) -> Floats:
            out = np.zeros((len(encoded), width + 2 * entries))
            values = term_values(encoded, encoder, self.replaces) if is_unit else encoded
            if network:
                network(values, out)
            if terms:
                _map(values, sources, shapes, ends, coordinates, factors, out)
            if entries:
                out[:, width:-entries] = values[:, -2 * entries : -entries] * rare_weights
                out[:, -entries:] = encoded[:, -entries:]
            return out

        return apply

    def _typical_weight(self) -> float:
        """Return the root mean square of the weights that the dimensions have."""
        if self.typical is not None:
            return self.typical or 1.0
        squares = math.fsum(f * f for term in self.terms for f in term.loadings.values())
        return math.sqrt(squares / max(1, sum(not term.ramp for term in self.terms))) or 1.0


def kept_places(encoder: Encoder, columns: Container[str], meaning_only: bool) -> list[int]:
    """Return the dimensions of these columns that stay as they are."""
    in_part = {column.name for column in encoder.table.embedded if meaning_only}
    return [
        at
        for at, (column, part, *_) in enumerate(encoder.dimensions)
        if column in columns and (column not in in_part or part.startswith(MEANING_PART))
    ]


def term_dimensions(encoder: Encoder, metric: Metric) -> list[Dimension]:
    """Describe the dimensions that terms read. A unit vector has no raw scale to go back to."""
    if metric.name == "cosine":
        return [dimension._replace(center=0.0, scale=1.0) for dimension in encoder.dimensions]
    return encoder.dimensions


def term_values(encoded: Floats, encoder: Encoder, metric: Metric) -> Floats:
    """Return the rows as terms and inputs read them: under cosine as unit vectors, then keys."""
    if metric.name != "cosine":
        return encoded
    values = len(encoder.dimensions)
    return np.hstack([metric.transform(encoded[:, :values]), encoded[:, values:]])


def _shape(term: Term, dimension: Dimension) -> tuple[float, float, float, float]:
    """Return the term's low and span in encoded units, and its least and greatest value."""
    bounds = (0.0, 1.0) if term.ramp else (-LARGEST_TERM, LARGEST_TERM)
    span = term.span / dimension.scale or np.inf
    return (term.low - dimension.center) / dimension.scale, span, *bounds


@kernel(error_model="numpy")
def _map(
    encoded: Strided2D[Floats], sources: In1D[Ints], shapes: In2D[Floats], ends: In1D[Ints],
    coordinates: In1D[NDArray[np.uint32]], factors: In1D[Floats], out: Out2D[Floats],
) -> None:  # fmt: skip
    for row in range(len(encoded)):
        for term in range(len(sources)):
            value = (encoded[row, sources[term]] - shapes[term, 0]) / shapes[term, 1]
            value = min(max(value, shapes[term, 2]), shapes[term, 3])
            if value == 0:
                continue
            # Unsigned, or every access would check for a negative index.
            first, count = np.uint64(ends[term]), np.uint64(ends[term + 1] - ends[term])
            if count and coordinates[first + count - np.uint64(1)] == count - np.uint64(1):
                for i in range(count):  # The same sums without a look-up, so vectorised.
                    out[row, i] += value * factors[first + i]
            else:
                for entry in range(first, first + count):
                    out[row, coordinates[entry]] += value * factors[entry]
