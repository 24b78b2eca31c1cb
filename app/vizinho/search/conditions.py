"""Conditions that differ from query to query, such as "in my postcode, and sold before me".

Each condition gives every row an integer key, and every query a range of keys that a row must lie
in, or outside. Sorted by their keys, the rows that a query may find lie within one span.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask
from vizinho.kernels import In1D, In2D, In3D, Out1D, Out2D, inlined, kernel
from vizinho.search import top_k
from vizinho.search.compressed.nonzeros import Columns, Nonzeros, expand, measure
from vizinho.search.distance import squared_radius
from vizinho.search.segment import Segment
from vizinho.search.sparse import align

Keys = NDArray[np.int32]

# A tile of 16 KiB stays in the first cache, and a few vector registers of rows repay a loop.
TILE_VALUES, FEWEST_TILE_ROWS = 2048, 16


class RowKeys:
    """Every row's key for each condition. Sorting takes time, so keep this for later searches."""

    def __init__(self, columns: Sequence[Ints], outside: Sequence[bool]) -> None:
        """Spans are shortest if the columns with the narrowest ranges come first."""
        self.keys = np.column_stack(columns).astype(np.int32)
        self.outside = np.array(outside)
        inside = self.keys[:, ~self.outside].T
        order = np.lexsort(inside[::-1]) if len(inside) else np.arange(len(self.keys))
        self.order = order.astype(np.int32)
        self.nbytes = self.keys.nbytes + self.order.nbytes


class Conditions(NamedTuple):
    row_keys: RowKeys
    ranges: Ints
    """[queries, conditions, 2]: the first key of a range, and the first one past it."""

    def take(self, queries: Ints | slice) -> "Conditions":
        return Conditions(self.row_keys, self.ranges[queries])

    def spans(self) -> Ints:
        """Return where in the sorted rows each query's candidates start and stop."""
        return _spans(*self._arrays, self.row_keys.order)

    def scan(
        self, segment: Segment, which: Ints, queries: Floats, keys: Ints, spans: Ints,
        distances: Floats, rows: Ints,
    ) -> None:  # fmt: skip
        """As `Finder.search`, by measuring the span of each of some queries.

        Only `queries`, and their sparse entries' `keys`, are cut down to those.
        """
        _scan(
            which, queries, keys, segment.live, distances, rows, *segment.row_range,
            *segment.nonzeros, segment.inverted.keys, *self._arrays, self.row_keys.order, spans,
        )  # fmt: skip

    def keep_passing(
        self, which: Ints, found_distances: Floats, found_rows: Ints,
        distances: Floats, rows: Ints, is_open: Mask,
    ) -> None:  # fmt: skip
        """Give some queries those of their nearest rows that pass. They stay open if more might."""
        _keep_passing(which, found_distances, found_rows, *self._arrays, distances, rows, is_open)

    @property
    def _arrays(self) -> tuple[Keys, Mask, Ints]:
        return self.row_keys.keys, self.row_keys.outside, self.ranges


@inlined
def _passes(keys: Keys, outside: Mask, ranges: Ints, row: int) -> bool:
    passes = True
    for c in range(len(outside)):
        passes &= (ranges[c, 0] <= keys[row, c] < ranges[c, 1]) != outside[c]
    return passes


@inlined
def _bisect(keys: Keys, order: Keys, condition: int, key: int, start: int, stop: int) -> int:
    while start < stop:
        middle = (start + stop) // 2
        if keys[order[middle], condition] < key:
            start = middle + 1
        else:
            stop = middle
    return start


@kernel()
def _spans(keys: In2D[Keys], outside: In1D[Mask], ranges: In3D[Ints], order: In1D[Keys]) -> Ints:
    spans = np.empty((len(ranges), 2), np.int64)
    for q in range(len(ranges)):
        start, stop = 0, len(order)
        for c in range(len(outside)):
            if not outside[c]:
                start = _bisect(keys, order, c, ranges[q, c, 0], start, stop)
                stop = _bisect(keys, order, c, ranges[q, c, 1], start, stop)
                # The next column is in order only among rows that share this key.
                if ranges[q, c, 1] - ranges[q, c, 0] > 1:
                    break
        spans[q, 0], spans[q, 1] = start, stop
    return spans


@inlined
def _squared_lengths(query: Floats, tile: Floats, start: int, stop: int, out: Floats) -> None:
    """Measure a query against some of a tile's rows, which lie side by side for SIMD."""
    lengths = out[start:stop]
    lengths[:] = 0
    for column in range(len(tile)):
        own, values = query[column], tile[column, start:stop]
        for i in range(len(lengths)):
            lengths[i] += (own - values[i]) * (own - values[i])


@kernel()
def _scan(
    which: In1D[Ints], queries: In2D[Floats], query_keys: In2D[Ints],
    allowed: In1D[Mask], distances: Out2D[Floats], rows: Out2D[Ints],
    vectors: In2D[Floats], first: int, formula: int, p: float,
    starts: In1D[Ints], columns: In1D[Columns], values: In1D[Floats],
    width: int, entry_keys: In2D[Ints],
    keys: In2D[Keys], outside: In1D[Mask], ranges: In3D[Ints], order: In1D[Keys], spans: In2D[Ints],
) -> None:  # fmt: skip
    """Go through the sorted rows a tile at a time, with every query whose span reaches it."""
    dense = (width or vectors.shape[1]) - entry_keys.shape[1]
    nonzeros, scratch = Nonzeros(starts, columns, values, width), np.empty(width)
    size = max(FEWEST_TILE_ROWS, TILE_VALUES // dense)
    tile, lengths, aligned = np.empty((dense, size)), np.empty(size), np.empty(queries.shape[1])
    start, end = len(order), 0
    for q in which:
        start, end = min(start, spans[q, 0]), max(end, spans[q, 1])
        if first == 0:
            top_k.clear(distances[q], rows[q])
    while start < end:
        stop, following = min(start + size, end), end
        for at in range(start, stop):
            # Another segment's row gets any values here, and is passed over below.
            row = min(max(order[at] - first, 0), len(vectors) - 1)
            if width:
                expand(nonzeros, row, scratch)
            for column in range(dense):
                tile[column, at - start] = scratch[column] if width else vectors[row, column]
        for given, q in enumerate(which):
            if spans[q, 1] > stop:
                following = min(following, max(stop, spans[q, 0]))
            low, high = max(start, spans[q, 0]) - start, min(stop, spans[q, 1]) - start
            if low >= high:
                continue
            _squared_lengths(queries[given], tile, low, high, lengths)
            limit = squared_radius(formula, p, dense, distances[q, -1])
            for i in range(low, high):
                if lengths[np.uint64(i)] > limit:
                    continue
                row = order[start + i] - first
                is_live = 0 <= row < len(vectors) and (len(allowed) == 0 or allowed[row])
                if is_live and _passes(keys, outside, ranges[q], first + row):
                    for column in range(dense):
                        aligned[column] = queries[given, column]
                    align(aligned, queries[given], query_keys[given], entry_keys[row], dense)
                    found = measure(formula, p, aligned, vectors, nonzeros, row, scratch)
                    if top_k.push(distances[q], rows[q], found, first + row):
                        limit = squared_radius(formula, p, dense, distances[q, -1])
        start = following
    for q in which:
        top_k.sort(distances[q], rows[q])


@kernel(_nrt=False)
def _keep_passing(
    which: In1D[Ints], found_distances: In2D[Floats], found_rows: In2D[Ints],
    keys: In2D[Keys], outside: In1D[Mask], ranges: In3D[Ints],
    distances: Out2D[Floats], rows: Out2D[Ints], is_open: Out1D[Mask],
) -> None:  # fmt: skip
    for given, q in enumerate(which):
        top_k.clear(distances[q], rows[q])
        kept = 0
        for j, row in enumerate(found_rows[given]):
            if row != top_k.NO_ROW and _passes(keys, outside, ranges[q], row):
                distances[q, kept], rows[q, kept] = found_distances[given, j], row
                kept += 1
            if row == top_k.NO_ROW or kept == rows.shape[1]:
                is_open[q] = False
                break
