"""Which finder suits a range of rows. The choice changes the speed, never the answer."""

import numpy as np

from vizinho.arrays import Floats
from vizinho.search.clustered import Balls, Clustered
from vizinho.search.compressed.column_scan import ColumnScan
from vizinho.search.compressed.nonzeros import MOST_COLUMNS
from vizinho.search.distance import CHEBYSHEV, COSINE, EUCLIDEAN, MANHATTAN
from vizinho.search.finder import Finder, RowRange
from vizinho.search.flat import FaissFlat
from vizinho.search.kdtree.tree import KDTree
from vizinho.search.quantized.quantized_scan import QuantizedScan
from vizinho.search.sampling import sample_rows
from vizinho.search.scan import LinearScan

# These thresholds are judgements of where one finder overtakes another; bench/ times the result.
# Under this many rows, measuring them all costs about as much as preparing a query.
FEWEST_INDEXED = 48
# Smaller ranges are rebuilt on writes too often to repay a trial tree or PCA.
FEWEST_SAMPLED = 10_001
# In a smaller one, measuring a whole cluster costs less than choosing among several finders.
FEWEST_CLUSTERED = 1024
# A k-d tree wins up to the first width, given the rows, and has no chance past the second.
NARROW, NARROW_ROWS, WIDE = 3, 2048, 32

TRIAL_ROWS, TRIAL_QUERIES, TRIAL_NEIGHBOURS = 8192, 32, 10
# The quantized scan gets through about this many rows for each one that the trial tree visits.
QUANTIZED_ADVANTAGE = 500
# Int16 codes cannot tell apart neighbours that are this many times closer than the data is wide.
QUANTIZED_RESOLUTION = 2000
# Rows mostly repeat if a sample of this size holds each this many times, on average.
REPEAT_SAMPLE_ROWS, REPEATS = 4096, 4
# Skipping zeros pays up to this share of nonzeros, and from the first width on. A range large
# enough for PCA needs the second: narrower, its leaves' boxes prune more than its zeros save.
MOST_NONZEROS, ZERO_SAMPLE_ROWS, SPARSE_WIDTH, LARGE_SPARSE_WIDTH = 1 / 2, 256, 64, 512


def choose_finder(
    row_range: RowRange, accelerate: bool, threads: int, has_entries: bool = False
) -> Finder:
    """Build the finder that should search these rows fastest."""
    count, width = row_range.vectors.shape
    if count < FEWEST_INDEXED:
        return LinearScan(row_range)
    if not accelerate:
        return FaissFlat(row_range)
    if has_entries and _mostly_repeats(row_range.vectors):
        return KDTree(row_range)
    if row_range.formula in (EUCLIDEAN, COSINE) and _is_wide_and_mostly_zeros(row_range.vectors):
        return ColumnScan(row_range)
    if row_range.formula == CHEBYSHEV:
        return KDTree(row_range) if width <= WIDE else FaissFlat(row_range)
    if width <= NARROW and count >= NARROW_ROWS:
        return KDTree(row_range)
    large = count >= FEWEST_SAMPLED
    if large and width <= WIDE and _tree_wins_trial(row_range):
        return KDTree(row_range)
    if count >= FEWEST_CLUSTERED and (balls := Balls.find(row_range.vectors)):
        return Clustered(row_range, balls, lambda part: choose_finder(part, accelerate, threads))
    # Rotating keeps Euclidean distances only.
    return QuantizedScan(row_range, large and row_range.formula != MANHATTAN, threads)


def _mostly_repeats(vectors: Floats) -> bool:
    """To a rare value such rows tie in masses, and only the tree passes over a tie unmeasured."""
    rows = sample_rows(vectors, REPEAT_SAMPLE_ROWS)
    return len(set(map(bytes, rows))) * REPEATS <= len(rows)


def _is_wide_and_mostly_zeros(vectors: Floats) -> bool:
    rows = sample_rows(vectors, ZERO_SAMPLE_ROWS)
    narrowest = LARGE_SPARSE_WIDTH if len(vectors) >= FEWEST_SAMPLED else SPARSE_WIDTH
    is_wide = narrowest <= rows.shape[1] <= MOST_COLUMNS
    return bool(is_wide and np.count_nonzero(rows) <= MOST_NONZEROS * rows.size)


def _tree_wins_trial(row_range: RowRange) -> bool:
    """Search a tree of some of the rows, counting work rather than time so as to be repeatable."""
    rows = sample_rows(row_range.vectors, TRIAL_ROWS)
    queries = sample_rows(rows, TRIAL_QUERIES)
    tree = KDTree(row_range._replace(vectors=rows, first=0))
    visited, neighbours = tree.trial(queries, TRIAL_NEIGHBOURS)
    gaps = np.abs(rows[neighbours[:, -1]] - queries).max(axis=1)
    too_coarse = np.ptp(queries, axis=0).max() > QUANTIZED_RESOLUTION * np.median(gaps)
    return bool(too_coarse or visited * QUANTIZED_ADVANTAGE < len(row_range.vectors))
