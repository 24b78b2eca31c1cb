"""Responses that are sent piece by piece."""

from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing

from fastapi.responses import Response, StreamingResponse
from starlette.concurrency import iterate_in_threadpool
from starlette.types import Receive, Scope, Send

from vizinho.api.queues.work_queue import WorkQueue
from vizinho.api.spool import PIECE_BYTES, Spool, SpoolSpace


class Download(StreamingResponse):
    """Holds a place in a queue, and a view of the database, only while its client reads."""

    def __init__(
        self,
        queue: WorkQueue,
        start: Callable[[], Generator[bytes, None, None]],
        media_type: str,
        headers: dict[str, str],
    ) -> None:
        super().__init__((), media_type=media_type, headers=headers)
        self._queue = queue
        self._start = start

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._queue.place(), closing(await self._queue.run(self._start)) as pieces:
            self.body_iterator = iterate_in_threadpool(pieces)
            await super().__call__(scope, receive, send)


class _SpooledResponse(StreamingResponse):
    def __init__(self, spool: Spool, headers: Mapping[str, str]) -> None:
        super().__init__(spool.pieces(), headers=headers)
        self._spool = spool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._spool:
            await super().__call__(scope, receive, send)


def spooled(response: Response, space: SpoolSpace) -> Response:
    """Return the same answer in a form that slow readers cannot fill the memory with."""
    if len(response.body) <= PIECE_BYTES:
        return response
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(Spool(space))
        spool.write(bytes(response.body))
        on_failure.pop_all()
    return _SpooledResponse(spool, response.headers)
