"""Gives each request an id, and records it for the access log and the metrics."""

import asyncio
import itertools
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

# What a route leaves in the scope: its pattern, a prediction's row count and `via`, and the name
# and version of the stored dataset that was asked.
ROUTE, PREDICTED, DATASET = "vizinho.route", "vizinho.predicted", "vizinho.dataset"

# Requests are logged and counted in batches, at a small part of the cost of doing each alone.
FLUSH_SECONDS = 0.1
# A larger batch would show in the latency of the request that comes next.
FLUSH_REQUESTS = 16
CALLERS_ID = re.compile(rb"[\w.:-]{1,128}")


@dataclass(slots=True)
class RequestRecord:
    """One request. Its query string and body are left out, as they may hold row values."""

    time: float
    request_id: str
    method: str
    path: str
    route: str
    status: int
    seconds: float
    rows: int
    via: str | None
    """Which way a prediction took; `api.predict` lists them."""
    dataset: str | None
    """Of a prediction, and only one that is stored: a caller cannot make up a metric's label."""
    version: int | None


class RequestTracker:
    """Hands batches of request records to its listeners."""

    def __init__(
        self, app: ASGIApp, listeners: Sequence[Callable[[list[RequestRecord]], None]]
    ) -> None:
        self._app = app
        self._listeners = listeners
        self._records: list[RequestRecord] = []
        self._is_flush_due = False
        self._prefix = secrets.token_hex(6).encode()
        self._numbers = itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return self._flush()
        started, status = time.perf_counter(), 500
        request_id = self.identify(dict(scope["headers"]))

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if "status" in message:
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            return send(message)

        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            self.record(scope, request_id, status, started)

    def identify(self, headers: dict[bytes, bytes]) -> bytes:
        """Return the caller's id for a request if it is a plain one, or else a new one."""
        given = headers.get(b"x-request-id")
        if given and CALLERS_ID.fullmatch(given):
            return given
        return b"%s-%x" % (self._prefix, next(self._numbers))

    def record(self, scope: Scope, request_id: bytes, status: int, started: float) -> None:
        if not self._is_flush_due:
            self._is_flush_due = True
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._flush_when_due)
        elif len(self._records) == FLUSH_REQUESTS:
            asyncio.get_running_loop().call_soon(self._flush)
        route = scope.get(ROUTE) or getattr(scope.get("route"), "path", "other")
        rows, via = scope.get(PREDICTED, (0, None))
        request = (request_id.decode(), scope["method"], scope["path"], route)
        seconds = time.perf_counter() - started
        dataset, version = scope.get(DATASET, (None, None))
        self._records.append(
            RequestRecord(time.time(), *request, status, seconds, rows, via, dataset, version)
        )

    def _flush_when_due(self) -> None:
        self._is_flush_due = False
        self._flush()

    def _flush(self) -> None:
        records, self._records = self._records, []
        for listener in self._listeners:
            listener(records)
