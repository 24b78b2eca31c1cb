"""The memory that cached columns may take in one process."""

import threading
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable
from itertools import accumulate
from typing import Protocol, TypeVar, cast
from weakref import WeakSet

import polars as pl

from vizinho.catalog.memory.memo import Memo

# Polars leaves out of its estimate the view that it keeps of each string.
VIEW_BYTES = 16
# Callers vary their filters freely, so only the latest that fit in these bytes are kept.
FEWEST_DERIVED, MOST_DERIVED, DERIVED_BYTES = 8, 256, 2**26


def series_bytes(series: pl.Series) -> int:
    views = VIEW_BYTES * len(series) if series.dtype == pl.String else 0
    return int(series.estimated_size()) + views


class Measured(Protocol):
    nbytes: int


Derived = TypeVar("Derived", bound=Measured)


class ColumnCache:
    """The columns that one version has read. A later version starts from the same ones."""

    def __init__(self, budget: "CacheBudget", earlier: "ColumnCache | None" = None) -> None:
        self.budget = budget
        self.columns: dict[str, pl.Series] = dict(earlier.columns) if earlier else {}
        self.origin: Hashable = earlier.origin if earlier else object()
        self.known_bytes: dict[str, int] = dict(earlier.known_bytes) if earlier else {}
        """What each column took when it was last read, whether or not it was kept."""
        self.derived = Memo(budget.derived_kept)
        """What has been worked out from the columns. It holds for this version alone."""
        budget.add(self)

    def sizes(self) -> dict[Hashable, int]:
        sizes: dict[Hashable, int] = {name: self.known_bytes[name] for name in list(self.columns)}
        return sizes | {id(one): one.nbytes for one in self.derived.made.values()}

    def derive(self, key: Hashable, make: Callable[[], Derived]) -> Derived:
        """Make something once for this version, if there is room to keep it."""
        return cast("Derived", self.derived.get(key, make))


class CacheBudget:
    """Counts the cache of every version that is alive, also one that only a request still holds."""

    def __init__(self, room: Callable[[], int]) -> None:
        self.filling = threading.Lock()
        """Held by the one request that may gather columns for a cache."""
        self.room = room
        self._caches = WeakSet[ColumnCache]()
        self._lock = threading.Lock()

    def add(self, cache: ColumnCache) -> None:
        with self._lock:
            self._caches.add(cache)

    def derived_kept(self, newest_first: list[Measured]) -> int:
        """Return how many of a version's derived things to keep, now that it has one more."""
        sizes = list(accumulate(one.nbytes for one in newest_first))
        count = min(max(FEWEST_DERIVED, bisect(sizes, DERIVED_BYTES)), MOST_DERIVED)
        # If only emptying the caches makes room, the earlier ones must go too.
        return count if self._held() + sizes[0] <= self.room() else int(self.make_room(sizes[0]))

    def make_room(self, nbytes: int = 0) -> bool:
        """Return whether that much more can be cached. If it takes that, all caches are emptied."""
        room = max(0, self.room())
        if nbytes > room:
            return False
        if self._held() + nbytes > room:
            for cache in self._alive():
                cache.columns, cache.derived.made = {}, {}
        return True

    def _held(self) -> int:
        held = Counter[tuple[Hashable, Hashable]]()
        for cache in self._alive():
            # Versions with one origin share a column's memory, so the longest counts for all.
            held |= Counter({(cache.origin, name): size for name, size in cache.sizes().items()})
        return held.total()

    def _alive(self) -> list[ColumnCache]:
        with self._lock:
            return list(self._caches)
