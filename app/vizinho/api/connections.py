"""Notices a client that has left, or that has stopped reading or sending."""

import asyncio
import fcntl
import sys
import termios
from contextlib import suppress
from contextvars import Context
from typing import Any

from vizinho.api.bodies import STALL_SECONDS
from vizinho.api.upgrades import NoUpgradeProtocol
from vizinho.cancellation import CALLER_LEFT

# Half of the 10 s that Docker allows between SIGTERM and SIGKILL.
STALL_SECONDS_AT_SHUTDOWN = 5


class MonitoredProtocol(NoUpgradeProtocol):
    """Tells a connection's work when it closes, and closes one that has stalled."""

    _stall_limit = STALL_SECONDS
    _stall_check: asyncio.TimerHandle | None = None
    _transfers = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # So that `pause_writing` is called for any unsent byte: a close waits for them all.
        transport.set_write_buffer_limits(0)
        self._left = self.loop.create_future()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._left.set_result(None)
        if self._stall_check:
            self._stall_check.cancel()

    def on_body(self, body: bytes) -> None:
        self._transfers += 1
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        # uvicorn stops reading after a large body, and so would not see the connection close.
        if not self.pipeline:
            self.flow.resume_reading()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._transfers += 1
        self._watch()

    def shutdown(self) -> None:
        super().shutdown()
        self._stall_limit = STALL_SECONDS_AT_SHUTDOWN
        self._watch()

    def _start_asgi_task(self, *arguments: Any) -> None:
        context = Context()
        context.run(CALLER_LEFT.set, self._left)
        context.run(super()._start_asgi_task, *arguments)

    def _watch(self) -> None:
        if not self._stall_check:
            self._stall_check = self.loop.call_later(0, self._check_stall, None, 0)

    def _check_stall(self, before: tuple[int, int] | None, seconds: int) -> None:
        self._stall_check = None
        if self._left.done():
            return
        is_waiting = self.flow.write_paused or self._awaits_body()
        now = (self._transfers, self._unsent_bytes()) if is_waiting else None
        seconds = seconds + 1 if now and now == before else 0
        if seconds >= self._stall_limit:
            self.transport.abort()
        elif self.flow.write_paused or self._stall_limit < STALL_SECONDS:
            self._stall_check = self.loop.call_later(1, self._check_stall, now, seconds)

    def _awaits_body(self) -> bool:
        cycle = self.cycle
        is_due = cycle is not None and cycle.more_body and not cycle.waiting_for_100_continue
        return is_due and not self.flow.read_paused

    def _unsent_bytes(self) -> int:
        """Count the kernel's too, if it tells: a slow reader drains its megabytes first."""
        unsent = self.transport.get_write_buffer_size()
        with suppress(OSError, ValueError):
            descriptor = self.transport.get_extra_info("socket").fileno()
            queued = fcntl.ioctl(descriptor, termios.TIOCOUTQ, bytes(4))
            unsent += int.from_bytes(queued, sys.byteorder)
        return unsent
