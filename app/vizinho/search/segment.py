"""One part of an index: a range of rows with all that searches it."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.search.finder import Finder, RowRange
from vizinho.search.scan import LinearScan
from vizinho.search.sparse import InvertedIndex

# A judgement: a filter that passes under one row in this many is served by measuring just those.
NARROW_FILTER = 64


class Segment(NamedTuple):
    """A range of rows, its finder, and which of the rows are not deleted."""

    row_range: RowRange
    finder: Finder
    inverted: InvertedIndex
    live: Mask

    @property
    def vectors(self) -> Floats:
        return self.row_range.vectors

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes + self.finder.nbytes + self.inverted.nbytes + self.live.nbytes

    @property
    def seconds(self) -> float:
        return self.finder.seconds + self.inverted.seconds

    def holds(self, rows: Ints) -> tuple[Mask, Ints]:
        """Return which of the index's rows lie here, and their numbers within the segment."""
        local = rows - self.row_range.first
        inside = (local >= 0) & (local < len(self.vectors))
        return inside, local[inside]

    def mask(self) -> Mask:
        """Return a new, full-length mask of the live rows."""
        return self.live.copy() if len(self.live) else np.ones(len(self.vectors), np.bool_)

    def filtered(self, allowed: Mask) -> "Segment":
        """Return the segment as a search under this filter should see it."""
        live = self.mask() & allowed[self.row_range.first :][: len(self.vectors)]
        if np.count_nonzero(live) * NARROW_FILTER >= len(live):
            return self._replace(live=live)
        return self._replace(finder=LinearScan(self.row_range, np.flatnonzero(live)), live=live)
