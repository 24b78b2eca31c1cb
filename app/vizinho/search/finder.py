"""What every way of finding neighbours is given, and what it must do."""

from typing import NamedTuple, Protocol

import numpy as np

from vizinho.arrays import Floats, Ints, Mask

# The mask that hides nothing.
EVERY_ROW: Mask = np.empty(0, np.bool_)


class RowRange(NamedTuple):
    """Consecutive rows of an index, and how to measure them."""

    vectors: Floats
    first: int
    formula: int
    p: float


class Finder(Protocol):
    """Searches one range. It may skip a row only when a lower bound proves it too far."""

    @property
    def nbytes(self) -> int:
        """Memory held beyond the range's own vectors."""

    @property
    def seconds(self) -> float:
        """A cautious guess at the time of one query for few neighbours."""

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        """Merge the range's allowed rows into each query's sorted top k.

        The range that starts at row 0 comes first, and takes the lists uninitialised.
        Queries may be wider than the rows, which count as zero there.
        """
