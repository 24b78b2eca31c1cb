"""An immutable, exact nearest-neighbour index that is cheap to append to and delete from."""

import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Mask
from vizinho.search.choice import FEWEST_INDEXED, choose_finder
from vizinho.search.finder import EVERY_ROW, Block, Finder
from vizinho.search.metric import Metric
from vizinho.search.scan import Scan
from vizinho.search.threads import share

# Each segment has at least this many times the rows of the next, so there are few of them.
SEGMENT_RATIO = 8
# A filter that passes under one row in this many is served by measuring just those.
SPARSE_FILTER = 64
# Waking a second thread costs more than it saves on searches estimated below this.
SHARED_SECONDS = 1.5e-3
# Bounds a finder's scratch memory, and evens out the threads' shares.
QUERIES_AT_ONCE = 256
SECONDS_PER_NEIGHBOUR = 2e-7


class Segment(NamedTuple):
    """A block of rows, its finder, and which of the rows are not deleted."""

    block: Block
    finder: Finder
    live: Mask

    @property
    def span(self) -> slice:
        return slice(self.block.first, self.block.first + len(self.block.vectors))

    def mask(self) -> Mask:
        """Return a new, full-length mask of the live rows."""
        return self.live.copy() if len(self.live) else np.ones(len(self.block.vectors), np.bool_)

    def narrowed(self, allowed: Mask) -> "Segment":
        """Return the segment as a search under this filter should see it."""
        live = self.mask() & allowed[self.span]
        if np.count_nonzero(live) * SPARSE_FILTER < len(live):
            return Segment(self.block, Scan(self.block, np.flatnonzero(live)), EVERY_ROW)
        return self._replace(live=live)


class Index:
    """A large base segment and a tail of ever smaller ones, searched in turn."""

    def __init__(
        self, vectors: Floats, metric: Metric, *, accelerate: bool = True, threads: int = 1
    ) -> None:
        """Index the vectors, which the caller must not change afterwards."""
        self._metric, self._accelerate, self._threads = metric, accelerate, threads
        self._hold([self._segment(metric.place(vectors), 0, EVERY_ROW)])

    def appended(self, vectors: Floats) -> "Index":
        """Return an index with these rows after the present ones."""
        kept, merged = list(self._segments), list[Segment]()
        count = len(vectors)
        if count == 0:
            return self
        while kept and len(kept[-1].block.vectors) < max(SEGMENT_RATIO * count, FEWEST_INDEXED):
            merged.insert(0, kept.pop())
            count += len(merged[0].block.vectors)
        placed = np.concatenate([*(old.block.vectors for old in merged), self.place(vectors)])
        live = np.concatenate([*(old.mask() for old in merged), np.ones(len(vectors), np.bool_)])
        first = kept[-1].span.stop if kept else 0
        return self._with([*kept, self._segment(placed, first, EVERY_ROW if live.all() else live)])

    def without(self, rows: Ints) -> "Index":
        """Return an index that never finds these rows. The others keep their numbers."""
        segments = []
        for segment in self._segments:
            inside = rows[(rows >= segment.span.start) & (rows < segment.span.stop)]
            if len(inside):
                segment = segment._replace(live=segment.mask())
                segment.live[inside - segment.block.first] = False
            segments.append(segment)
        return self._with(segments)

    def search(self, queries: Floats, k: int, allowed: Mask | None = None) -> tuple[Floats, Ints]:
        """Return each query's k nearest distances and rows. At least k rows must qualify."""
        queries, count = self._metric.place(queries), len(queries)
        segments = self._segments if allowed is None else self._narrowed(allowed)
        distances, rows = np.empty((count, k)), np.empty((count, k), np.int64)
        if count == 1:
            _answer(segments, queries, distances, rows)
        elif count:
            threads = self._threads if self.seconds(count, k) > SHARED_SECONDS else 1
            work = partial(_answer_part, segments, queries, distances, rows)
            share(work, count, QUERIES_AT_ONCE, threads)
        return distances, rows

    def vectors(self, rows: Ints) -> Floats:
        """Return the rows' vectors in the searched space, shaped `(*rows.shape, width)`."""
        base, *tail = self._segments
        found = base.block.vectors.take(rows, axis=0, mode="clip")
        for segment in tail:
            inside = (rows >= segment.span.start) & (rows < segment.span.stop)
            found[inside] = segment.block.vectors[rows[inside] - segment.block.first]
        return found

    def place(self, queries: Floats) -> Floats:
        """Return the queries in the searched space."""
        return self._metric.place(queries)

    def seconds(self, queries: int, k: int) -> float:
        """Return a rough, cautious estimate of a search's time."""
        return queries * (self._seconds_per_query + k * self._seconds_per_neighbour)

    def _narrowed(self, allowed: Mask) -> list[Segment]:
        return [segment.narrowed(allowed) for segment in self._segments]

    def _segment(self, placed: Floats, first: int, live: Mask) -> Segment:
        block = Block(placed, first, self._metric.formula, float(self._metric.p))
        return Segment(block, choose_finder(block, self._accelerate, self._threads), live)

    def _with(self, segments: list[Segment]) -> "Index":
        index = copy.copy(self)
        index._hold(segments)
        return index

    def _hold(self, segments: list[Segment]) -> None:
        self._segments = segments
        self._seconds_per_query: float = sum(segment.finder.seconds for segment in segments)
        width = segments[0].block.vectors.shape[1]
        self._seconds_per_neighbour: float = SECONDS_PER_NEIGHBOUR * (1 + width / 16)
        self.nbytes = sum(
            block.vectors.nbytes + finder.nbytes + live.nbytes for block, finder, live in segments
        )


def _answer(segments: list[Segment], queries: Floats, distances: Floats, rows: Ints) -> None:
    for _, finder, live in segments:
        finder.improve(queries, live, distances, rows)


def _answer_part(
    segments: list[Segment], queries: Floats, distances: Floats, rows: Ints, part: slice
) -> None:
    _answer(segments, queries[part], distances[part], rows[part])
