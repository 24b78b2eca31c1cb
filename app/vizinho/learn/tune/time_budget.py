"""The time that a tuning has left, and its progress reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from vizinho.cancellation import stop_if_abandoned
from vizinho.models.learning import Progress


@dataclass(frozen=True)
class TimeBudget:
    """A stretch of time, and the stretch of the progress bar that goes with it."""

    seconds: float
    report: Callable[[Progress], None]
    bar: tuple[float, float] = (0.0, 1.0)
    start: float = field(default_factory=time.monotonic)

    @property
    def used(self) -> float:
        return time.monotonic() - self.start

    @property
    def left(self) -> float:
        return max(0.0, self.seconds - self.used)

    def part(self, seconds: float, bar: tuple[float, float]) -> Self:
        """Return a budget that starts now, for the given shares of this one's bar."""
        low, high = (self._along(share) for share in bar)
        return replace(
            self, seconds=min(seconds, self.left), bar=(low, high), start=time.monotonic()
        )

    def announce(self, stage: str, share: float = 0.0) -> None:
        stop_if_abandoned()
        self.report(Progress(fraction=round(self._along(share), 4), stage=stage))

    def _along(self, share: float) -> float:
        return self.bar[0] + share * (self.bar[1] - self.bar[0])
