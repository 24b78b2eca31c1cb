"""One part of an index: a range of rows with all that searches it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.search.choice import FEWEST_INDEXED
from vizinho.search.compressed.column_scan import ColumnScan
from vizinho.search.compressed.nonzeros import UNCOMPRESSED, Nonzeros
from vizinho.search.deferred import Deferred
from vizinho.search.finder import Finder, RowRange
from vizinho.search.quantized.quantized_scan import QuantizedScan
from vizinho.search.scan import LinearScan
from vizinho.search.sparse import InvertedIndex

# A judgement: a filter that passes under one row in this many is served by measuring just those.
NARROW_FILTER = 64
# Judgements: under one in this many, a quantized scan copies out their codes. A quick prediction
# may wait for that, so the copy is kept to so many values, which take a few milliseconds.
FEW_CODES, MOST_COPIED = 8, 2**19


class Segment(NamedTuple):
    """A range of rows, its finder, and which of the rows are not deleted.

    Rows that are held as their `nonzeros` have no columns in the range's vectors.
    """

    row_range: RowRange
    nonzeros: Nonzeros
    finder: Finder
    inverted: InvertedIndex
    live: Mask

    @classmethod
    def of(cls, row_range: RowRange, finder: Finder, keys: Ints, live: Mask) -> "Segment":
        """Hold the rows in the form that their finder reads."""
        nonzeros = UNCOMPRESSED
        if isinstance(finder, ColumnScan):
            nonzeros = finder.nonzeros
            row_range = row_range._replace(vectors=np.empty((len(row_range.vectors), 0)))
        return cls(row_range, nonzeros, finder, InvertedIndex(row_range, nonzeros, keys), live)

    @property
    def size(self) -> int:
        return len(self.row_range.vectors)

    @property
    def width(self) -> int:
        return self.nonzeros.width or int(self.row_range.vectors.shape[1])

    @property
    def nbytes(self) -> int:
        parts = self.row_range.vectors, self.nonzeros, self.finder, self.inverted, self.live
        return sum(part.nbytes for part in parts)

    @property
    def seconds(self) -> float:
        return self.finder.seconds + self.inverted.seconds

    def vectors(self, rows: Ints) -> Floats:
        """Return some of the segment's rows in full, along a further axis."""
        if self.nonzeros.width:
            return self.nonzeros.take(rows)
        return self.row_range.vectors.take(rows, axis=0)

    def all_vectors(self) -> Floats:
        """Return every row in full, without a copy if that is how they are held."""
        return self.vectors(np.arange(self.size)) if self.nonzeros.width else self.row_range.vectors

    def keys(self, rows: Ints) -> Ints:
        return self.inverted.keys.take(rows, axis=0)

    def holds(self, rows: Ints) -> tuple[Mask, Ints]:
        """Return which of the index's rows lie here, and their numbers within the segment."""
        local = rows - self.row_range.first
        inside = (local >= 0) & (local < self.size)
        return inside, local[inside]

    def mask(self) -> Mask:
        """Return a new, full-length mask of the live rows."""
        return self.live.copy() if len(self.live) else np.ones(self.size, np.bool_)

    def filtered(self, allowed: Mask) -> "Segment":
        """Return the segment as a search under this filter should see it."""
        live = self.mask() & allowed[self.row_range.first :][: self.size]
        count, finder = int(np.count_nonzero(live)), self.finder
        if count < len(live) / NARROW_FILTER:
            finder = LinearScan(self.row_range, np.flatnonzero(live), self.nonzeros)
        most = min(len(live) / FEW_CODES, MOST_COPIED / self.width)
        if isinstance(self.finder, QuantizedScan) and FEWEST_INDEXED <= count < most:
            # About two bytes for each code, and some for each row's number, biases and box.
            finder = Deferred(
                finder, partial(self.finder.only, live), count * (2 * self.width + 24)
            )
        return self._replace(finder=finder, live=live)
