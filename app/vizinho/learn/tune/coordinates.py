"""The coordinates that a learned distance starts from, before any is weighted."""

from collections.abc import Iterator

import numpy as np

from vizinho.arrays import Floats, Ints
from vizinho.learn.tune.basis import Basis, Loadings
from vizinho.learn.tune.effects import Effects

# Judgements, which trade detail for width. A curve that correlates this well with its column, or an
# effect this small beside the sum of all, gets no coordinate.
MAX_CORRELATION = 0.97
MIN_EFFECT = 0.02


def initial_coordinates(basis: Basis, effects: Effects) -> tuple[Loadings, Floats, Ints]:
    """Make a coordinate of each dimension, skewed one's rank, curved effect, and the effects' sum.

    Return their loadings; how far each row's own target has moved it along those past the
    dimensions; and a group number for each, shared by the coordinates of one column.
    """
    derived, self_influence = zip(*_ranks(basis), *_effects(basis, effects), strict=True)
    loadings = Loadings(np.ones(basis.width), np.column_stack(derived))
    columns = np.unique([d.column for d in basis.dimensions], return_inverse=True)[1]
    groups = np.concatenate([columns, columns.max() + 1 + np.arange(len(derived))])
    return loadings, np.column_stack(self_influence), groups


def _ranks(basis: Basis) -> Iterator[tuple[Floats, Floats]]:
    for source in np.unique(basis.sources[basis.width :]):
        ramps = basis.sources == source
        ramps[source] = False
        rank = basis.values[:, ramps].sum(axis=1)
        if _is_new(rank, basis.values[:, source]):
            yield ramps / rank.std(), np.zeros(len(rank))


def _effects(basis: Basis, effects: Effects) -> Iterator[tuple[Floats, Floats]]:
    # At this scale they start with a variance comparable to that of the plain dimensions together.
    scale = min(basis.width, 30) ** 0.5 / 2

    def coordinate(used: Ints | slice, direction: int) -> tuple[Floats, Floats]:
        loadings = np.zeros(len(basis.sources))
        loadings[effects.terms[used]] = effects.slopes[used, direction]
        self_influence = effects.leverage[:, used].sum(axis=1) * effects.residuals[:, direction]
        return scale * loadings, scale * self_influence

    directions = effects.slopes.shape[1]
    for direction in range(directions):
        yield coordinate(slice(None), direction)
    if directions == 1:
        for source in np.unique(basis.sources[basis.width :]):
            used = np.flatnonzero(basis.sources[effects.terms] == source)
            effect = basis.values[:, effects.terms[used]] @ effects.slopes[used, 0]
            if effect.std() > MIN_EFFECT and _is_new(effect, basis.values[:, source]):
                yield coordinate(used, 0)


def _is_new(curve: Floats, linear: Floats) -> bool:
    return bool(
        abs(curve @ linear) < MAX_CORRELATION * np.linalg.norm(curve) * np.linalg.norm(linear)
    )
