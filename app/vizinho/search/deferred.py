"""A finder that is built only once it has had enough queries to repay that."""

from collections.abc import Callable

from vizinho.arrays import Floats, Ints, Mask
from vizinho.search.finder import Finder

# A judgement: a filter's own leaves take about as long to build as so many queries without them.
QUERIES_BEFORE = 16


class Deferred:
    """Uses `meanwhile` until then. `nbytes` are what the built finder will add to that one's."""

    def __init__(self, meanwhile: Finder, build: Callable[[], Finder], nbytes: int) -> None:
        self._meanwhile, self._build, self._queries = meanwhile, build, 0
        self._built: Finder | None = None
        self.nbytes, self.seconds = nbytes, meanwhile.seconds

    def search(self, queries: Floats, allowed: Mask, distances: Floats, rows: Ints) -> None:
        # Threads that race here may miscount or build twice, which costs time only.
        self._queries += len(queries)
        if self._built is None and self._queries > QUERIES_BEFORE:
            self._built = self._build()
        (self._built or self._meanwhile).search(queries, allowed, distances, rows)
