"""Things that are slow to make, and that one version keeps."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from vizinho.cancellation import stop_if_abandoned

Made = TypeVar("Made")


class Memo(Generic[Made]):
    """Makes each once, while it is kept. A slow one holds up none of the others."""

    def __init__(self, kept: Callable[[list[Made]], int]) -> None:
        """`kept` is given them all, the newest first, and says how many of those may stay."""
        self.made: dict[Hashable, Made] = {}
        self._kept = kept
        self._making: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Made]) -> Made:
        if found := self.made.get(key):
            return found
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        # The work may be another caller's, and outlast this one.
        while not making.acquire(timeout=0.1):
            stop_if_abandoned()
        try:
            found = self.made.get(key) or make()
            with self._lock:
                made = {key: found} | self.made
                self.made = dict(list(made.items())[: self._kept(list(made.values()))])
            return found
        finally:
            making.release()
