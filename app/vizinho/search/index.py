"""An immutable, exact nearest-neighbour index that is cheap to append to and delete from."""

import copy
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask
from vizinho.search import sparse, top_k
from vizinho.search.choice import FEWEST_INDEXED, choose_finder
from vizinho.search.conditions import Conditions
from vizinho.search.finder import EVERY_ROW, RowRange
from vizinho.search.metric import Metric
from vizinho.search.segment import Segment
from vizinho.search.threads import parallel_for

# These constants are judgements that change only the speed.
# Each segment has at least this many times the rows of the next, so there are few of them.
SEGMENT_RATIO = 8
# Waking a second thread costs more than it saves on searches estimated below this.
PARALLEL_SECONDS = 1.5e-3
# Bounds a finder's scratch memory, and evens out the threads' shares.
QUERIES_AT_ONCE = 256
# A cautious guess at measuring one narrow row and pushing it into the top k.
SECONDS_PER_NEIGHBOUR = 2e-7
# Likewise, at ruling out one row of a query's span, for each column and eight more.
SECONDS_PER_SCANNED = 5e-10
# Under conditions, a query that found too few rows asks for this many times more, up to a limit.
WIDENING, MOST_FETCHED = 4, 4096


class Index:
    """A large base segment and ever smaller ones, merged as in an LSM tree, searched in turn."""

    def __init__(
        self, vectors: Floats, metric: Metric, entries: int = 0,
        *, accelerate: bool = True, threads: int = 1,
    ) -> None:  # fmt: skip
        """Index the vectors, which the caller must not change afterwards.

        They end in this many sparse entries. Later rows and queries may have more, or fewer.
        """
        self._metric, self._accelerate, self._threads = metric, accelerate, threads
        self._allowed_rows = math.inf
        self._dense: int = vectors.shape[1] - 2 * entries
        rows, keys = sparse.packed(*self._transform(vectors))
        self._set_segments([self._segment(rows, keys, 0, EVERY_ROW)])

    def appended(self, vectors: Floats) -> "Index":
        """Return an index with these rows after the present ones."""
        kept, merged = list(self._segments), list[Segment]()
        count = len(vectors)
        if count == 0:
            return self
        while kept and kept[-1].size < max(SEGMENT_RATIO * count, FEWEST_INDEXED):
            merged.insert(0, kept.pop())
            count += merged[0].size
        rows, keys = sparse.packed(*self._transform(vectors))
        rows = sparse.stacked([*(old.all_vectors() for old in merged), rows])
        keys = sparse.stacked([*(old.inverted.keys for old in merged), keys])
        live = np.concatenate([*(old.mask() for old in merged), np.ones(len(vectors), np.bool_)])
        first = sum(segment.size for segment in kept)
        last = self._segment(rows, keys, first, EVERY_ROW if live.all() else live)
        return self._with([*kept, last])

    def without(self, rows: Ints) -> "Index":
        """Return an index that never finds these rows. The others keep their numbers."""
        segments = []
        for segment in self._segments:
            if len(local := segment.holds(rows)[1]):
                segment = segment._replace(live=segment.mask())
                segment.live[local] = False
            segments.append(segment)
        return self._with(segments)

    def restricted(self, allowed: Mask) -> "Index":
        """Return an index that finds only these rows. Its `nbytes` are what it adds to this one."""
        index = self._with([segment.filtered(allowed) for segment in self._segments])
        index._allowed_rows = sum(int(np.count_nonzero(new.live)) for new in index._segments)
        index.nbytes = sum(
            new.live.nbytes + (new.finder is not old.finder) * new.finder.nbytes
            for new, old in zip(index._segments, self._segments, strict=True)
        )
        return index

    def search(
        self, queries: Floats, k: int, conditions: Conditions | None = None
    ) -> tuple[Floats, Ints]:
        """Return each query's k nearest distances and rows. The index must hold at least k.

        If fewer are allowed and meet its conditions, the rest are row 0 at an infinite distance.
        """
        count = len(queries)
        distances, rows = np.empty((count, k)), np.empty((count, k), np.int64)
        if conditions is not None:
            self._search_matching(queries, conditions, distances, rows)
        elif count == 1:
            self._search(queries, distances, rows)
        else:
            self._in_parts(
                lambda part: self._search(queries[part], distances[part], rows[part]),
                count, self.seconds(count, k),
            )  # fmt: skip
        if k > self._allowed_rows or conditions is not None:
            rows[rows == top_k.NO_ROW] = 0
        return distances, rows

    def offsets(self, queries: Floats, rows: Ints) -> Floats:
        """Return each query's rows minus the query, in the searched space: [queries, k, width].

        They have as many sparse entries as the queries, which no row may exceed.
        """
        queries, keys = self._transform(queries)
        found = self._gather(rows, Segment.vectors, queries.shape[1])
        if not keys.shape[1]:
            return np.asarray(found - queries[:, None])
        return sparse.offsets(found, self._gather(rows, Segment.keys, keys.shape[1]), queries, keys)

    def seconds(self, queries: int, k: int, has_conditions: bool = False) -> float:
        """Return a rough, cautious estimate of a search's time. Conditions may take a full scan."""
        scan = self._rows * self._seconds_per_scanned if has_conditions else 0
        return queries * (self._seconds_per_query + k * self._seconds_per_neighbour + scan)

    @property
    def _seconds_per_scanned(self) -> float:
        return (self._dense + 8) * SECONDS_PER_SCANNED

    def _transform(self, vectors: Floats) -> tuple[Floats, Ints]:
        values, keys = sparse.split_keys(vectors, (vectors.shape[1] - self._dense) // 2)
        return self._metric.transform(values), keys

    def _gather(
        self, rows: Ints, take: Callable[[Segment, Ints], NDArray[Any]], width: int
    ) -> NDArray[Any]:
        """Take each row from its segment, padded with zeros to this width."""
        base, *tail = self._segments
        found = take(base, np.minimum(rows, base.size - 1))
        if found.shape[2] < width:
            found = np.pad(found, ((0, 0), (0, 0), (0, width - found.shape[2])))
        for segment in tail:
            inside, local = segment.holds(rows)
            found[inside], taken = 0, take(segment, local)
            found[inside, : taken.shape[1]] = taken
        return found

    def _in_parts(self, work: Callable[[slice], object], count: int, seconds: float) -> None:
        if count == 1:
            work(slice(None))
        elif count:
            threads = self._threads if seconds > PARALLEL_SECONDS else 1
            parallel_for(work, count, QUERIES_AT_ONCE, threads)

    def _search_matching(
        self, queries: Floats, conditions: Conditions,
        distances: Floats, rows: Ints,
    ) -> None:  # fmt: skip
        """Scan a short span. For a long one, fetch ever more of the nearest rows and sift them."""
        k, spans = rows.shape[1], conditions.spans()
        sizes = spans[:, 1] - spans[:, 0]
        is_open, fetched = np.ones(len(queries), np.bool_), 2 * k + 2

        def fetch(which: Ints, fetched: int, part: slice) -> None:
            which = which[part]
            shape = len(which), fetched
            found = np.empty(shape), np.empty(shape, np.int64)
            self._search(queries[which], *found)
            conditions.keep_passing(which, *found, distances, rows, is_open)

        def scan(which: Ints, part: slice) -> None:
            which = which[part]
            laid_out = self._laid_out(queries[which])
            for segment in self._segments:
                conditions.scan(segment, which, *laid_out, spans, distances, rows)

        longest = max(sizes.tolist(), default=0) * self._seconds_per_scanned
        most = min(self._rows, max(MOST_FETCHED, WIDENING * k))
        while fetched < most and longest > (seconds := self.seconds(1, fetched)):
            # The others' spans are short, or so small a share of the rows that too few would pass.
            fewest = max(seconds / self._seconds_per_scanned, k * self._rows / fetched)
            [which] = (is_open & (sizes >= fewest)).nonzero()
            self._in_parts(partial(fetch, which, fetched), len(which), len(which) * seconds)
            if not is_open.any():
                return
            fetched *= WIDENING
        # In the order of their spans, consecutive queries find the same rows in the cache.
        which = spans[:, 0].argsort()
        which = which[is_open[which]]
        self._in_parts(partial(scan, which), len(which), len(which) * longest)

    def _laid_out(self, queries: Floats) -> tuple[Floats, Ints]:
        """Return queries with their entries' values past the rows' columns, and their keys."""
        values, keys = self._transform(queries)
        if not self._entries:
            return values, keys
        dense, width = self._dense, self._dense + self._entries
        queries = np.zeros((len(values), values.shape[1] + self._entries))
        queries[:, :dense], queries[:, width:] = values[:, :dense], values[:, dense:]
        return queries, keys

    def _search(self, queries: Floats, distances: Floats, rows: Ints) -> None:
        segments = self._segments
        if queries.shape[1] == self._dense and not self._entries:
            _find(segments, self._metric.transform(queries), distances, rows)
            return
        (queries, keys), width = self._laid_out(queries), self._dense + self._entries
        for segment in segments:
            segment.inverted.search(queries, keys, segment.live, distances, rows)
        _, _, formula, p = segments[0].row_range
        if len(which := sparse.unsettled(queries, distances, width, formula, p)):
            shape = len(which), rows.shape[1]
            found = np.empty(shape), np.empty(shape, np.int64)
            _find(segments, queries.take(which, axis=0), *found)
            sparse.merge_into(distances, rows, which, *found)

    def _segment(self, vectors: Floats, keys: Ints, first: int, live: Mask) -> Segment:
        row_range = RowRange(vectors, first, self._metric.formula, float(self._metric.p))
        finder = choose_finder(row_range, self._accelerate, self._threads, keys.size > 0)
        return Segment.of(row_range, finder, keys, live)

    def _with(self, segments: list[Segment]) -> "Index":
        index = copy.copy(self)
        index._set_segments(segments)
        return index

    def _set_segments(self, segments: list[Segment]) -> None:
        self._segments = segments
        self._entries: int = max(segment.inverted.keys.shape[1] for segment in segments)
        self._seconds_per_query: float = sum(segment.seconds for segment in segments)
        self._seconds_per_neighbour: float = SECONDS_PER_NEIGHBOUR * (1 + segments[0].width / 16)
        self._rows = sum(segment.size for segment in segments)
        self.nbytes = sum(segment.nbytes for segment in segments)


def _find(segments: list[Segment], queries: Floats, distances: Floats, rows: Ints) -> None:
    for segment in segments:
        segment.finder.search(queries, segment.live, distances, rows)
