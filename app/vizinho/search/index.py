"""An immutable, exact nearest-neighbour index that is cheap to append to and delete from."""

import copy
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.search.choice import FEWEST_INDEXED, choose_finder
from vizinho.search.finder import EVERY_ROW, Finder, RowRange
from vizinho.search.metric import Metric
from vizinho.search.scan import LinearScan
from vizinho.search.threads import parallel_for

# These constants are judgements that change only the speed.
# Each segment has at least this many times the rows of the next, so there are few of them.
SEGMENT_RATIO = 8
# A filter that passes under one row in this many is served by measuring just those.
SPARSE_FILTER = 64
# Waking a second thread costs more than it saves on searches estimated below this.
PARALLEL_SECONDS = 1.5e-3
# Bounds a finder's scratch memory, and evens out the threads' shares.
QUERIES_AT_ONCE = 256
# A cautious guess at measuring one narrow row and pushing it into the top k.
SECONDS_PER_NEIGHBOUR = 2e-7


class Segment(NamedTuple):
    """A range of rows, its finder, and which of the rows are not deleted."""

    row_range: RowRange
    finder: Finder
    live: Mask

    @property
    def vectors(self) -> Floats:
        return self.row_range.vectors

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
        if np.count_nonzero(live) * SPARSE_FILTER >= len(live):
            return self._replace(live=live)
        return Segment(self.row_range, LinearScan(self.row_range, np.flatnonzero(live)), EVERY_ROW)


class Index:
    """A large base segment and ever smaller ones, merged as in an LSM tree, searched in turn."""

    def __init__(
        self, vectors: Floats, metric: Metric, *, accelerate: bool = True, threads: int = 1
    ) -> None:
        """Index the vectors, which the caller must not change afterwards."""
        self._metric, self._accelerate, self._threads = metric, accelerate, threads
        self._set_segments([self._segment(metric.transform(vectors), 0, EVERY_ROW)])

    def appended(self, vectors: Floats) -> "Index":
        """Return an index with these rows after the present ones."""
        kept, merged = list(self._segments), list[Segment]()
        count = len(vectors)
        if count == 0:
            return self
        while kept and len(kept[-1].vectors) < max(SEGMENT_RATIO * count, FEWEST_INDEXED):
            merged.insert(0, kept.pop())
            count += len(merged[0].vectors)
        joined = np.concatenate([*(old.vectors for old in merged), self._metric.transform(vectors)])
        live = np.concatenate([*(old.mask() for old in merged), np.ones(len(vectors), np.bool_)])
        first = sum(len(segment.vectors) for segment in kept)
        return self._with([*kept, self._segment(joined, first, EVERY_ROW if live.all() else live)])

    def without(self, rows: Ints) -> "Index":
        """Return an index that never finds these rows. The others keep their numbers."""
        segments = []
        for segment in self._segments:
            if len(local := segment.holds(rows)[1]):
                segment = segment._replace(live=segment.mask())
                segment.live[local] = False
            segments.append(segment)
        return self._with(segments)

    def search(self, queries: Floats, k: int, allowed: Mask | None = None) -> tuple[Floats, Ints]:
        """Return each query's k nearest distances and rows. At least k rows must qualify."""
        queries, count = self._metric.transform(queries), len(queries)
        segments = self._segments
        if allowed is not None:
            segments = [segment.filtered(allowed) for segment in segments]
        distances, rows = np.empty((count, k)), np.empty((count, k), np.int64)
        if count == 1:
            _search(segments, queries, distances, rows)
        elif count:
            threads = self._threads if self.seconds(count, k) > PARALLEL_SECONDS else 1
            parallel_for(
                lambda part: _search(segments, queries[part], distances[part], rows[part]),
                count, QUERIES_AT_ONCE, threads,
            )  # fmt: skip
        return distances, rows

    def offsets(self, queries: Floats, rows: Ints) -> Floats:
        """Return each query's rows minus the query, in the searched space: [queries, k, width]."""
        base, *tail = self._segments
        found = base.vectors.take(rows, axis=0, mode="clip")
        for segment in tail:
            inside, local = segment.holds(rows)
            found[inside] = segment.vectors[local]
        return found - self._metric.transform(queries)[:, None]

    def seconds(self, queries: int, k: int) -> float:
        """Return a rough, cautious estimate of a search's time."""
        return queries * (self._seconds_per_query + k * self._seconds_per_neighbour)

    def _segment(self, vectors: Floats, first: int, live: Mask) -> Segment:
        row_range = RowRange(vectors, first, self._metric.formula, float(self._metric.p))
        return Segment(row_range, choose_finder(row_range, self._accelerate, self._threads), live)

    def _with(self, segments: list[Segment]) -> "Index":
        index = copy.copy(self)
        index._set_segments(segments)
        return index

    def _set_segments(self, segments: list[Segment]) -> None:
        self._segments = segments
        self._seconds_per_query: float = sum(segment.finder.seconds for segment in segments)
        width = segments[0].vectors.shape[1]
        self._seconds_per_neighbour: float = SECONDS_PER_NEIGHBOUR * (1 + width / 16)
        self.nbytes = sum(s.vectors.nbytes + s.finder.nbytes + s.live.nbytes for s in segments)


def _search(segments: list[Segment], queries: Floats, distances: Floats, rows: Ints) -> None:
    for _, finder, live in segments:
        finder.search(queries, live, distances, rows)
