"""The lines that the server sends while it tunes or embeds."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from vizinho.client.errors import UnreachableError, refusal
from vizinho.models.learning import Progress
from vizinho.models.problems import Problem

Result = TypeVar("Result", bound=BaseModel)
OnProgress = Callable[[Progress], object]


class Line(BaseModel, Generic[Result]):
    progress: Progress | None = None
    result: Result | None = None
    error: Problem | None = None


class LineReader(Generic[Result]):
    def __init__(self, model: type[Result], progress: OnProgress | None) -> None:
        self._model, self._progress = model, progress
        self._line: type[Line[Result]] = Line[model]  # type: ignore[valid-type]
        self._unread = b""
        self._result: Result | None = None

    def feed(self, piece: bytes) -> None:
        *whole, self._unread = (self._unread + piece).split(b"\n")
        for line in (self._line.model_validate_json(text, extra="ignore") for text in whole):
            if line.error:
                raise refusal(line.error)
            if line.progress and self._progress:
                self._progress(line.progress)
            self._result = line.result or self._result

    def result(self) -> Result:
        # Work with no progress to tell is answered in plain JSON, which has no line end.
        with suppress(ValidationError):
            return self._result or self._model.model_validate_json(self._unread, extra="ignore")
        raise UnreachableError(
            "The answer ended before the work did. The dataset's description tells whether it "
            "was stored."
        )
