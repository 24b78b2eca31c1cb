"""One query's top-k heap: its nearest rows so far, ordered by (distance, row).

The worst of them is always last. A short list is kept sorted. A long one is a max-heap
laid out backwards, which a sorted list already is, so one finder can carry on from another.
"""

import math

from vizinho.arrays import Floats, Ints
from vizinho.kernels import inlined

# A judgement: insertion into a sorted list takes more steps than a heap, but cheaper ones.
LONGEST_SORTED = 48
# Likewise where several rows come at once, and share those steps.
LONGEST_MERGED = 256
NO_ROW = 2**62


@inlined
def clear(distances: Floats, rows: Ints) -> None:
    """Fill the list with entries that any row beats."""
    for i in range(len(rows)):
        distances[i], rows[i] = math.inf, NO_ROW


@inlined
def push(distances: Floats, rows: Ints, distance: float, row: int) -> bool:
    """Let the row replace the worst one if it comes before it, and say whether it did."""
    at = len(rows) - 1
    if not before(distance, row, distances[at], rows[at]):
        return False
    if len(rows) > LONGEST_SORTED:
        _sift_down(distances, rows, len(rows), distance, row)
        return True
    while at > 0 and before(distance, row, distances[at - 1], rows[at - 1]):
        distances[at], rows[at] = distances[at - 1], rows[at - 1]
        at -= 1
    distances[at], rows[at] = distance, row
    return True


@inlined
def merge(distances: Floats, rows: Ints, new_distances: Floats, new_rows: Ints) -> None:
    """Push a sorted list of rows. Between a `push` and this, the top k must be sorted."""
    k = kept = len(rows)
    if k > LONGEST_MERGED:
        for new in range(len(new_rows)):
            push(distances, rows, new_distances[new], new_rows[new])
        return
    for new in range(len(new_rows) - 1, -1, -1):
        distance, row = new_distances[new], new_rows[new]
        while kept > 0 and before(distance, row, distances[kept - 1], rows[kept - 1]):
            if kept + new < k:
                distances[kept + new], rows[kept + new] = distances[kept - 1], rows[kept - 1]
            kept -= 1
        if kept + new < k:
            distances[kept + new], rows[kept + new] = distance, row


@inlined
def sort(distances: Floats, rows: Ints) -> None:
    """Put the list in its final order, by heapsort if it is a heap."""
    k, is_sorted = len(rows), True
    for at in range(1, k if k > LONGEST_SORTED else 0):
        is_sorted &= not before(distances[at], rows[at], distances[at - 1], rows[at - 1])
    if is_sorted:
        return
    for freed in range(k - 1):
        distance, row = distances[freed], rows[freed]
        distances[freed], rows[freed] = distances[k - 1], rows[k - 1]
        _sift_down(distances, rows, k - 1 - freed, distance, row)
    for low in range(k // 2):
        high = k - 1 - low
        distances[low], distances[high] = distances[high], distances[low]
        rows[low], rows[high] = rows[high], rows[low]


@inlined
def before(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inlined
def _sift_down(distances: Floats, rows: Ints, size: int, distance: float, row: int) -> None:
    """Replace the root of the heap that fills the last `size` entries."""
    k = len(rows)
    at, lowest = k - 1, k - size
    while 2 * at - k >= lowest:
        child = 2 * at - k
        if child > lowest:
            other = child - 1
            child -= int(before(distances[child], rows[child], distances[other], rows[other]))
        if not before(distance, row, distances[child], rows[child]):
            break
        distances[at], rows[at] = distances[child], rows[child]
        at = child
    distances[at], rows[at] = distance, row
