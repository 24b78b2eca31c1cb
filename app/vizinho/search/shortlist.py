"""The last step of a search: measuring a few rows together, and merging them into a top k.

Together their waits for memory overlap, and they are sorted without a branch to mispredict.
"""

from vizinho.arrays import Floats, Ints
from vizinho.kernels import inlined
from vizinho.search import simd, top_k
from vizinho.search.distance import distances_to
from vizinho.search.finder import RowRange
from vizinho.search.simd import SHORTLIST_ROWS

# Of the scratch for rows, and for their distances: as they were listed, and sorted.
SHAPE = (2, SHORTLIST_ROWS)


@inlined
def admit(
    query: Floats, row_range: RowRange, count: int, listed: Ints, found: Floats,
    distances: Floats, rows: Ints,
) -> None:  # fmt: skip
    """Merge the first `count` rows of `listed[0]` into the query's top k."""
    vectors, first, formula, p = row_range
    for at in range(count):
        simd.prefetch(vectors[listed[0, at]])
    distances_to(formula, p, query, vectors, listed[0, :count], found[0])
    merge(first, count, listed, found, distances, rows)


@inlined
def merge(
    first: int, count: int, listed: Ints, found: Floats, distances: Floats, rows: Ints
) -> None:
    """As `admit`, for rows whose distances are in `found[0]`."""
    for at in range(count):
        place = simd.count_before(found, listed, count, found[0, at], listed[0, at])
        found[1, place], listed[1, place] = found[0, at], first + listed[0, at]
    top_k.merge(distances, rows, found[1, :count], listed[1, :count])
