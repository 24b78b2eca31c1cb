"""What learning needs of a dataset."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.encoding import Encoder
from vizinho.learn.hold_out import HoldOut
from vizinho.learn.tuning import Tuning
from vizinho.predict import Voters, Voting
from vizinho.search import Metric
from vizinho.vocabulary import Label, Split


class Sample(NamedTuple):
    """Some stored rows, in write order."""

    positions: Ints
    ids: NDArray[Any]
    encoded: Floats
    targets: Targets
    weights: Floats | None
    """The rows' own."""
    class_weights: Floats | None = None
    groups: Ints | None = None
    """Ranks within the sample that was drawn, with -1 for a missing value. So are `times`."""
    times: Ints | None = None
    own: pl.DataFrame | None = None
    """The columns by which these rows' judges are matched."""

    @property
    def size(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints | Mask | slice) -> "Sample":
        chosen = rows if isinstance(rows, slice) else np.arange(self.size)[rows]
        return Sample._make(None if part is None else part[chosen] for part in self)

    def thinned(self, limit: int) -> "Sample":
        """Return a seeded choice of at most `limit` rows."""
        if self.size <= limit:
            return self
        return self.take(np.sort(np.random.default_rng(0).permutation(self.size)[:limit]))


class Dataset(Protocol):
    """One target of one version of a dataset, whether it is held here or in shards."""

    rows: int
    voting: Voting
    metric: Metric
    encoder: Encoder
    tuning: Tuning | None
    target: str
    group: str | None
    time: str | None
    missing: dict[str, int]
    """How many cells each column lacks."""

    @property
    def split(self) -> Split: ...

    @property
    def positive(self) -> Any:
        """Of two classes, the one that matters, as `targets` hold it. Otherwise None."""

    @property
    def class_counts(self) -> Mapping[float, int]: ...

    @property
    def dates(self) -> list[str]:
        """The stored columns that hold dates, ignored ones too."""

    def stratified(self) -> Self:
        """Return the dataset with samples that are drawn evenly from each class."""

    def ordered_by(self, column: str) -> Self:
        """Return the dataset as it would be with that column as its `time`."""

    def sample(self, limit: int, among: HoldOut | None = None) -> Sample:
        """Return a seeded sample, or every row if there are no more than `limit`.

        With `among`, only those of them are kept that it holds out.
        """

    def find_judges(self, rows: Sample, k: int, *, offsets: bool = False) -> Voters:
        """Find each stored row's k nearest among those that may judge it, which may be none.

        Those are not the row itself, nor of its group, nor as late as it.
        """

    def labels(self, targets: Targets) -> list[Label]:
        """Return targets as the user wrote them."""


def concatenated(pieces: Sequence[Targets]) -> Targets:
    """Concatenate them. They are all whole or all fractional, which NumPy's types cannot say."""
    return cast("Targets", np.concatenate(pieces))
