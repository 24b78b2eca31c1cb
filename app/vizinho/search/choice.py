"""Which finder suits a block of rows."""

from vizinho.search.finder import Block, Finder
from vizinho.search.flat import Flat
from vizinho.search.scan import Scan

FEWEST_INDEXED = 32


def choose_finder(block: Block, accelerate: bool, threads: int) -> Finder:
    """Build the finder that should search these rows fastest."""
    if len(block.vectors) < FEWEST_INDEXED:
        return Scan(block)
    return Flat(block)
