"""Long work says how far it has come, to a caller who asked to be told."""

from collections.abc import Callable
from contextvars import ContextVar

from vizinho.models.learning import Progress

LISTENER: ContextVar[Callable[[Progress], object] | None] = ContextVar("listener", default=None)


def report_progress(progress: Progress) -> None:
    if listener := LISTENER.get():
        listener(progress)
