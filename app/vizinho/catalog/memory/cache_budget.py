"""The memory that cached columns may take in one process."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Protocol
from weakref import WeakSet

import polars as pl

# Polars leaves out of its estimate the view that it keeps of each string.
VIEW_BYTES = 16
# Callers combine columns freely, so what is derived from them needs a bound.
DERIVED_KEPT = 8


def series_bytes(series: pl.Series) -> int:
    views = VIEW_BYTES * len(series) if series.dtype == pl.String else 0
    return int(series.estimated_size()) + views


class Measured(Protocol):
    nbytes: int


class ColumnCache:
    """The columns that one version has read. A later version starts from the same ones."""

    def __init__(self, budget: "CacheBudget", earlier: "ColumnCache | None" = None) -> None:
        self.budget = budget
        self.columns: dict[str, pl.Series] = dict(earlier.columns) if earlier else {}
        self.origin: Hashable = earlier.origin if earlier else object()
        self.known_bytes: dict[str, int] = dict(earlier.known_bytes) if earlier else {}
        """What each column took when it was last read, whether or not it was kept."""
        self.derived: dict[Hashable, Measured] = {}
        """What has been worked out from the columns. It holds for this version alone."""
        self.deriving = threading.Lock()
        budget.add(self)

    def sizes(self) -> dict[Hashable, int]:
        sizes: dict[Hashable, int] = {name: self.known_bytes[name] for name in list(self.columns)}
        return sizes | {id(one): one.nbytes for one in self.derived.values()}

    def keep(self, key: Hashable, derived: Measured) -> None:
        if self.budget.make_room(derived.nbytes):
            self.derived = dict([*self.derived.items(), (key, derived)][-DERIVED_KEPT:])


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

    def make_room(self, nbytes: int = 0) -> bool:
        """Return whether that much more can be cached. If it takes that, all caches are emptied."""
        room = max(0, self.room())
        if nbytes > room:
            return False
        with self._lock:
            caches = list(self._caches)
        held = Counter[tuple[Hashable, Hashable]]()
        for cache in caches:
            # Versions with one origin share a column's memory, so the longest counts for all.
            held |= Counter({(cache.origin, name): size for name, size in cache.sizes().items()})
        if held.total() + nbytes > room:
            for cache in caches:
                cache.columns, cache.derived = {}, {}
        return True
