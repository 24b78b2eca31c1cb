"""Cooperative cancellation: long loops stop between their steps once nobody awaits the result."""

from asyncio import Future
from contextvars import ContextVar

from vizinho.errors import AbandonedError

CALLER_LEFT: ContextVar[Future[None] | None] = ContextVar("caller_left", default=None)
"""Done when the connection that asked for the present work has closed."""


def stop_if_abandoned() -> None:
    """Call this only where an error would leave nothing half done."""
    if (left := CALLER_LEFT.get()) and left.done():
        raise AbandonedError
