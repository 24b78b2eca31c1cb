"""What a worker's writes hold while they read their tables, which together must fit its budget."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from vizinho.errors import UnavailableError

# A write that holds less is not counted, so that a large upload never turns away a small append.
LEAST_COUNTED_SHARE = 1 / 16

_CLAIM: ContextVar[Callable[[float], None] | None] = ContextVar("claim", default=None)


def claim_memory(nbytes: float) -> None:
    """Say that the present write, if there is one, is about to hold this much."""
    if claim := _CLAIM.get():
        claim(nbytes)


class WorkingMemory:
    """A write that would pass the budget only beside others is turned away, to be sent again."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._peaks: dict[object, float] = {}
        self._lock = threading.Lock()

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Count the claims in the block as those of one write."""
        token = _CLAIM.set(partial(self._claim, write := object()))
        try:
            yield
        finally:
            _CLAIM.reset(token)
            with self._lock:
                self._peaks.pop(write, None)

    def _claim(self, write: object, nbytes: float) -> None:
        if nbytes < self._budget * LEAST_COUNTED_SHARE:
            return
        with self._lock:
            peak = max(nbytes, self._peaks.pop(write, 0))
            if self._peaks and peak + sum(self._peaks.values()) > self._budget:
                raise UnavailableError(
                    "Other large writes are under way, and with this one they would pass the "
                    "`memory_budget` setting. Nothing was changed. Try again when they are done."
                )
            self._peaks[write] = peak
