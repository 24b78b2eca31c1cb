"""The lines that the server sends while it tunes."""

from collections.abc import Callable

from pydantic import BaseModel

from vizinho.client.errors import UnreachableError, refusal
from vizinho.models.datasets import TuneResult
from vizinho.models.learning import Progress
from vizinho.models.problems import Problem


class TuneEvent(BaseModel):
    progress: Progress | None = None
    result: TuneResult | None = None
    error: Problem | None = None


class TuneStream:
    def __init__(self, progress: Callable[[Progress], object] | None) -> None:
        self._progress = progress
        self._unread = b""
        self._result: TuneResult | None = None

    def feed(self, piece: bytes) -> None:
        *whole, self._unread = (self._unread + piece).split(b"\n")
        for line in (TuneEvent.model_validate_json(text, extra="ignore") for text in whole):
            if line.error:
                raise refusal(line.error)
            if line.progress and self._progress:
                self._progress(line.progress)
            self._result = line.result or self._result

    def result(self) -> TuneResult:
        if self._result is None:
            raise UnreachableError(
                "The answer ended before the tuning did. The dataset's description tells "
                "whether it was stored."
            )
        return self._result
