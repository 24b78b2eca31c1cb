"""Which finder suits a block of rows. The choice changes the speed, never the answer."""

import numpy as np

from vizinho.search.distance import CHEBYSHEV, MANHATTAN
from vizinho.search.finder import Block, Finder
from vizinho.search.flat import Flat
from vizinho.search.frame import sample
from vizinho.search.kdtree.tree import Tree
from vizinho.search.quantized.sketch import Sketch
from vizinho.search.scan import Scan

FEWEST_INDEXED = 48
# Smaller blocks are rebuilt on each write, too often to repay a trial or a projection.
FEWEST_STUDIED = 10_001
# A tree wins up to the first width, given the rows, and has no chance past the second.
NARROW, NARROW_ROWS, WIDE = 3, 2048, 32

TRIAL_ROWS, TRIAL_QUERIES, TRIAL_NEIGHBOURS = 8192, 32, 10
# A sketch gets through about this many rows for each one that the trial tree looks at.
SKETCH_ADVANTAGE = 500
# Int16 codes cannot tell neighbours apart in data that spans more times their distance.
SKETCH_RESOLUTION = 2000


def choose_finder(block: Block, accelerate: bool, threads: int) -> Finder:
    """Build the finder that should search these rows fastest."""
    count, width = block.vectors.shape
    if count < FEWEST_INDEXED:
        return Scan(block)
    if not accelerate:
        return Flat(block)
    if block.formula == CHEBYSHEV:
        return Tree(block) if width <= WIDE else Flat(block)
    if width <= NARROW and count >= NARROW_ROWS:
        return Tree(block)
    studied = count >= FEWEST_STUDIED
    if studied and width <= WIDE and _tree_wins_trial(block):
        return Tree(block)
    # Rotating keeps Euclidean distances only.
    return Sketch(block, studied and block.formula != MANHATTAN, threads)


def _tree_wins_trial(block: Block) -> bool:
    """Search a tree of some of the rows, counting work rather than time so as to be repeatable."""
    rows = sample(block.vectors, TRIAL_ROWS)
    queries = sample(rows, TRIAL_QUERIES)
    looked_at, neighbours = Tree(block._replace(vectors=rows, first=0)).trial(
        queries, TRIAL_NEIGHBOURS
    )
    gaps = np.abs(rows[neighbours[:, -1]] - queries).max(axis=1)
    blurred = np.ptp(queries, axis=0).max() > SKETCH_RESOLUTION * np.median(gaps)
    return bool(blurred or looked_at * SKETCH_ADVANTAGE < len(block.vectors))
