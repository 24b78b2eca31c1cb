"""Ordering codes by median splits, as a k-d tree does, so that similar ones share a leaf."""

import numpy as np

from vizinho.kernels import In2D, Out1D, inlined, kernel
from vizinho.search.simd import Codes, Ints32
from vizinho.search.threads import parallel_for

# Enough to tell which column varies most; a wrong choice only loosens the boxes.
SAMPLE_ROWS = 64
# The median is found in a histogram, which is near enough and far quicker than sorting.
BINS = 256
# A judgement: fewer rows are split before a second thread has woken.
ROWS_FOR_A_THREAD = 16_384


def leaf_order(codes: Codes, columns: int, size: int, threads: int) -> Ints32:
    """Split the rows, in whole leaves of `size`, along the leading column that varies most."""
    order = np.arange(len(codes), dtype=np.int32)
    parts = [order]
    while len(parts) < threads and len(parts[0]) > ROWS_FOR_A_THREAD:
        rows = parts.pop(0)
        middle = _split_down_to(codes, columns, rows, size, len(rows) - 1)
        parts += rows[:middle], rows[middle:]

    def split(one: slice) -> None:
        _split_down_to(codes, columns, parts[one.start], size, size)

    parallel_for(split, len(parts), 1, threads)
    return order


@inlined
def _most_varied(codes: Codes, columns: int, rows: Ints32) -> int:
    step, best, most = max(1, len(rows) // SAMPLE_ROWS), 0, -1
    for column in range(columns):
        count = total = squares = 0
        for at in range(0, len(rows), step):
            value = int(codes[rows[at], column])
            count, total, squares = count + 1, total + value, squares + value * value
        if count * squares - total * total > most:
            best, most = column, count * squares - total * total
    return best


@inlined
def _split_at_median(
    codes: Codes, columns: int, rows: Ints32, middle: int,
    keys: Ints32, spare: Ints32, bins: Ints32,
) -> None:  # fmt: skip
    """Move the `middle` lowest rows to the front. Both halves keep their order, for the cache."""
    column, count = _most_varied(codes, columns, rows), len(rows)
    low, high = 2**15, -(2**15)
    for at in range(count):
        keys[at] = codes[rows[at], column]
        low, high = min(low, keys[at]), max(high, keys[at])
    scale = (BINS << 16) // (high - low + 1)
    for at in range(BINS):
        bins[at] = 0
    for at in range(count):
        keys[at] = (keys[at] - low) * scale >> 16
        bins[keys[at]] += 1
    # The bin that straddles the middle gives the front as many rows as it still lacks.
    cut, lacking = 0, middle
    while bins[cut] < lacking:
        cut, lacking = cut + 1, lacking - bins[cut]
    front = back = 0
    for at in range(count):
        is_taken = (keys[at] == cut) & (lacking > 0)
        is_front = (keys[at] < cut) | is_taken
        rows[front] = spare[back] = rows[at]
        front, back, lacking = front + is_front, back + 1 - is_front, lacking - is_taken
    for at in range(back):
        rows[middle + at] = spare[at]


@kernel()
def _split_down_to(
    codes: In2D[Codes], columns: int, rows: Out1D[Ints32], size: int, most: int
) -> int:
    """Split until no part has over `most` rows. Return where the last split was."""
    keys, spare, bins = np.empty_like(rows), np.empty_like(rows), np.empty(BINS, np.int32)
    stack, cut = [(0, len(rows))], 0
    while stack:
        start, stop = stack.pop()
        if stop - start > most:
            cut = start + -(-(stop - start) // size) // 2 * size
            _split_at_median(codes, columns, rows[start:stop], cut - start, keys, spare, bins)
            stack += [(start, cut), (cut, stop)]
    return cut
