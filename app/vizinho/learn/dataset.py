"""What learning needs of a dataset."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.encoding import Encoder
from vizinho.learn.tuning import Tuning
from vizinho.predict import Voters, Voting
from vizinho.search import Metric
from vizinho.vocabulary import Label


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


class VoterSource(Protocol):
    def find_voters(self, encoded: Floats, k: int, *, offsets: bool = False) -> Voters:
        """Find the k nearest rows, or all if there are fewer, under the tuning if there is one."""


class Dataset(VoterSource, Protocol):
    """One version of a dataset, whether it is held here or in shards."""

    rows: int
    voting: Voting
    metric: Metric
    encoder: Encoder
    tuning: Tuning | None
    target: str
    threads: int

    def sample(self, limit: int) -> Sample:
        """Return a seeded sample, or every row if there are no more than `limit`."""

    def labels(self, targets: Targets) -> list[Label]:
        """Return targets as the user wrote them."""


def concatenated(pieces: Sequence[Targets]) -> Targets:
    """Concatenate them. They are all whole or all fractional, which NumPy's types cannot say."""
    return cast("Targets", np.concatenate(pieces))
