"""The coordinates on offer to a learned distance, before any is weighted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vizinho.arrays import Floats, Ints
from vizinho.learn.tune.basis import Basis
from vizinho.learn.tune.effects import Effects

# A curve that correlates this well with its straight column offers nothing new.
ALIKE = 0.97
# An effect smaller than this, beside the sum of all, is not worth a coordinate.
SLIGHT = 0.02


class Coordinates(NamedTuple):
    loadings: sparse.csr_array
    """[terms, coordinates]"""
    flattery: Floats
    """[rows, coordinates past the dimensions]: how far a row's own target has moved it."""
    families: Ints
    """A number for each coordinate, shared by those of one column."""


class _Extra(NamedTuple):
    loadings: Floats
    flattery: Floats


def propose(basis: Basis, effects: Effects) -> Coordinates:
    """Offer each dimension, a skewed one's rank, each curved effect, and the sum of all effects."""
    extras = [*_ranks(basis), *_effects(basis, effects)]
    loadings = sparse.hstack(
        [
            sparse.eye_array(len(basis.sources), basis.width),
            sparse.csr_array(np.column_stack([extra.loadings for extra in extras])),
        ],
        format="csr",
    )
    columns = np.unique([d.column for d in basis.dimensions], return_inverse=True)[1]
    families = np.concatenate([columns, columns.max() + 1 + np.arange(len(extras))])
    return Coordinates(loadings, np.column_stack([extra.flattery for extra in extras]), families)


def _ranks(basis: Basis) -> Iterator[_Extra]:
    for source in np.unique(basis.sources[basis.width :]):
        ramps = basis.sources == source
        ramps[source] = False
        rank = basis.values[:, ramps].sum(axis=1)
        if _is_new(rank, basis.values[:, source]):
            yield _Extra(ramps / rank.std(), np.zeros(len(rank)))


def _effects(basis: Basis, effects: Effects) -> Iterator[_Extra]:
    # They start out about as loud as the plain dimensions together.
    volume = min(basis.width, 30) ** 0.5 / 2

    def extra(used: Ints | slice, direction: int) -> _Extra:
        loadings = np.zeros(len(basis.sources))
        loadings[effects.terms[used]] = effects.slopes[used, direction]
        flattery = effects.leverage[:, used].sum(axis=1) * effects.misses[:, direction]
        return _Extra(volume * loadings, volume * flattery)

    directions = effects.slopes.shape[1]
    for direction in range(directions):
        yield extra(slice(None), direction)
    if directions == 1:
        for source in np.unique(basis.sources[basis.width :]):
            used = np.flatnonzero(basis.sources[effects.terms] == source)
            effect = basis.values[:, effects.terms[used]] @ effects.slopes[used, 0]
            if effect.std() > SLIGHT and _is_new(effect, basis.values[:, source]):
                yield extra(used, 0)


def _is_new(curve: Floats, straight: Floats) -> bool:
    return bool(abs(curve @ straight) < ALIKE * np.linalg.norm(curve) * np.linalg.norm(straight))
