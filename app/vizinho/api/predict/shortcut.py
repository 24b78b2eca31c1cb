"""Answers the smallest predictions from inside uvicorn's parser.

For them, a task and the ASGI layers cost more than the prediction. Only a success is answered
here, by the same functions as elsewhere; anything else goes on the ordinary way.
"""

import asyncio
import logging
import time
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.types import Receive, Scope, Send

from vizinho.api.access import AccessControl
from vizinho.api.connections import MonitoredProtocol
from vizinho.api.predict.dispatch import PARSED, SMALL_BODY_BYTES, parse_prediction
from vizinho.api.service import Service
from vizinho.api.telemetry.requests import ROUTE, RequestTracker
from vizinho.errors import VizinhoError

RESPONSE = (
    b"HTTP/1.1 200 OK\r\n%s: %s\r\ncontent-type: application/json\r\n"
    b"content-length: %d\r\nx-request-id: %s\r\n\r\n%s"
)
# Each asks for something that only the ordinary way does.
SPECIAL_HEADERS = frozenset({b"origin", b"expect", b"upgrade", b"transfer-encoding"})
IDLE_CHECK_SECONDS = 1

log = logging.getLogger(__name__)


class Application:
    """The ASGI application, with a second entry point for `ShortcutProtocol`."""

    def __init__(self, tracker: RequestTracker, access: AccessControl, service: Service) -> None:
        self._tracker = tracker
        self._access = access
        self._service = service
        self.short_body_bytes = min(SMALL_BODY_BYTES, service.settings.max_predict_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._tracker(scope, receive, send)

    def answer(
        self, scope: Scope, headers: dict[bytes, bytes], body: bytes,
        date: tuple[bytes, bytes], transport: asyncio.Transport,
    ) -> bool:  # fmt: skip
        """Send the response to a `POST /predict` if it is an instant success, and say if it was."""
        started = time.perf_counter()
        scope["method"] = "POST"
        scope["path"] = scope[ROUTE] = "/predict"
        try:
            self._access.check(scope, headers)
            prediction = parse_prediction(self._service, scope, body)
            answer = prediction.instantly()
        except (VizinhoError, RequestValidationError):
            return False  # The ordinary way meets the same refusal, and words it.
        except Exception:
            # Raised from here, it would be taken for a fault in the caller's HTTP.
            log.exception("The shortcut failed")
            return False
        if answer is None:
            scope[PARSED] = prediction
            return False
        request_id = self._tracker.identify(headers)
        transport.write(RESPONSE % (*date, len(answer), request_id, answer))
        # While the answer is on its way.
        self._tracker.record(scope, request_id, 200, started)
        return True


class ShortcutProtocol(MonitoredProtocol):
    """Holds a small `POST /predict` back from uvicorn until its body is whole."""

    app: Application
    scope: Any
    _held: bytes | None = None
    _idle_check: asyncio.TimerHandle | None = None

    def on_headers_complete(self) -> None:
        if self.url == b"/predict" and self._may_hold():
            self._held = b""
            self._check_idle_soon()
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._held is None:
            super().on_body(body)
        else:
            self._held += body

    def on_message_complete(self) -> None:
        if self._held is not None:
            date = self.server_state.default_headers[0]
            if self.app.answer(self.scope, self._headers_by_name, self._held, date, self.transport):
                self._held = None
                return None
            self._release()
        return super().on_message_complete()

    def shutdown(self) -> None:
        self._release()
        super().shutdown()

    def _may_hold(self) -> bool:
        parser, self._headers_by_name = self.parser, dict(self.headers)
        return (
            parser.get_method() == b"POST"
            and parser.get_http_version() == "1.1"
            and parser.should_keep_alive()
            and SPECIAL_HEADERS.isdisjoint(self._headers_by_name)
            and int(self._headers_by_name.get(b"content-length", 0)) <= self.app.short_body_bytes
            # An earlier answer must be out first, and the client must be reading them.
            and (self.cycle is None or self.cycle.response_complete)
            and not self.flow.write_paused
        )

    def _check_idle_soon(self) -> None:
        """Leave a stalled or idle client to uvicorn's timers later: each is costly to set."""
        if self._idle_check is None:
            self._idle_check = self.loop.call_later(IDLE_CHECK_SECONDS, self._check_idle)

    def _check_idle(self) -> None:
        self._idle_check = None
        if self.transport.is_closing():
            return
        self._release()
        if self.cycle is None or self.cycle.response_complete:
            self.on_response_complete()

    def _release(self) -> None:
        if self._held is not None:
            body, self._held = self._held, None
            super().on_headers_complete()
            super().on_body(body)
