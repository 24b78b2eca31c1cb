"""What learning needs of a dataset, and how a row is predicted from all the others."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.encoding import Encoder
from vizinho.learn.tuning import Tuning
from vizinho.predict import Voters, Voting
from vizinho.search import Metric
from vizinho.vocabulary import Label

# Numbers that one search may return, so that memory does not grow with rows x k x width.
PIECE_CELLS = 2_000_000


class Sample(NamedTuple):
    """Some stored rows, in write order."""

    positions: Ints
    ids: NDArray[Any]
    encoded: Floats
    targets: Targets
    weights: Floats | None
    """Row weight times class weight."""

    @property
    def size(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints | Mask | slice) -> "Sample":
        return Sample._make(None if part is None else part[rows] for part in self)

    def thinned(self, limit: int) -> "Sample":
        """Return a seeded choice of at most `limit` rows."""
        if self.size <= limit:
            return self
        return self.take(np.sort(np.random.default_rng(0).permutation(self.size)[:limit]))


class Searchable(Protocol):
    def find_voters(self, encoded: Floats, k: int, *, offsets: bool = False) -> Voters:
        """Find the k nearest rows, or all if there are fewer, under the tuning if there is one."""


class Dataset(Searchable, Protocol):
    """One version of a dataset, whether it is held here or in shards."""

    @property
    def rows(self) -> int: ...
    @property
    def voting(self) -> Voting: ...
    @property
    def metric(self) -> Metric: ...
    @property
    def encoder(self) -> Encoder: ...
    @property
    def tuning(self) -> Tuning | None: ...
    @property
    def target(self) -> str: ...
    @property
    def threads(self) -> int: ...

    def sample(self, limit: int) -> Sample:
        """Return a seeded sample, or every row if there are no more than `limit`."""

    def labels(self, targets: Targets) -> list[Label]:
        """Return targets as the user wrote them."""


def leave_one_out(
    space: Searchable, rows: Sample, k: int, *, offsets: bool = False
) -> Iterator[tuple[Sample, Voters]]:
    """Yield the rows piece by piece, each with its k nearest rows other than itself."""
    cells = (k + 1) * (2 * rows.encoded.shape[1] if offsets else 4)
    step = max(1, PIECE_CELLS // cells)
    for start in range(0, rows.size, step):
        piece = rows.take(slice(start, start + step))
        found = space.find_voters(piece.encoded, k + 1, offsets=offsets)
        others = others_than(piece.positions, found.positions)
        shape = (piece.size, others.shape[1] - 1)
        yield (
            piece,
            Voters._make(
                None if part is None else part[others].reshape(shape + part.shape[2:])
                for part in found
            ),
        )


def joined(pieces: Sequence[Targets]) -> Targets:
    """Concatenate them. They are all whole or all fractional, which NumPy's types cannot say."""
    return cast("Targets", np.concatenate(pieces))


def others_than(own: Ints, found: Ints) -> Mask:
    """Mark all but one in each row's list of neighbours: all but the row itself."""
    others: Mask = found != own[:, None]
    # Enough earlier duplicates push a row out of its own list; then the last one is spare.
    others[others.all(axis=1), -1] = False
    return others
