"""The calibrations that one version keeps for one target."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from vizinho.cancellation import stop_if_abandoned
from vizinho.learn import Calibration, Novelty

# Callers choose k, the weighting and the filter freely, so those that are kept need a bound.
CALIBRATIONS_KEPT = 16

Made = TypeVar("Made", Calibration, Novelty)


class Calibrations(Generic[Made]):
    """Makes each once. A slow one holds up none of the others."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Made] = {}
        self._making: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._made

    def get(self, key: Hashable, make: Callable[[], Made]) -> Made:
        if calibration := self._made.get(key):
            return calibration
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        # The calibration may be another caller's, and outlast this one.
        while not making.acquire(timeout=0.1):
            stop_if_abandoned()
        try:
            calibration = self._made.get(key) or make()
            with self._lock:
                self._made[key] = calibration
                if len(self._made) > CALIBRATIONS_KEPT:
                    del self._made[next(iter(self._made))]
            return calibration
        finally:
            making.release()
