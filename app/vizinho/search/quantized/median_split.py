"""Ordering codes by median splits, as a k-d tree does, so that similar ones share a leaf."""

import numpy as np

from vizinho.kernels import In2D, Out1D, inlined, kernel
from vizinho.search.simd import Codes, Ints32

# Enough to tell which column varies most; a wrong choice only loosens the boxes.
SAMPLE_ROWS = 64
# The median is found in a histogram, which is near enough and far quicker than sorting.
BINS = 256


def leaf_order(codes: Codes, columns: int, size: int) -> Ints32:
    """Split the rows, in whole leaves of `size`, along the leading column that varies most."""
    order = np.arange(len(codes), dtype=np.int32)
    scratch = np.empty_like(order), np.empty_like(order), np.empty(BINS, np.int32)
    stack = [order]
    while stack:
        rows = stack.pop()
        if len(rows) > size:
            middle = -(-len(rows) // size) // 2 * size
            _split_at_median(codes, columns, rows, middle, *scratch)
            stack += rows[:middle], rows[middle:]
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


@kernel(_nrt=False)
def _split_at_median(
    codes: In2D[Codes], columns: int, rows: Out1D[Ints32], middle: int,
    keys: Out1D[Ints32], spare: Out1D[Ints32], bins: Out1D[Ints32],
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
