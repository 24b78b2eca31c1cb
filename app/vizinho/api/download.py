"""A response that is made piece by piece while it is sent."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import closing, suppress

from fastapi.responses import StreamingResponse
from starlette.concurrency import iterate_in_threadpool
from starlette.types import Message, Receive, Scope, Send

from vizinho.api.bodies import STALL_SECONDS
from vizinho.api.queues.work_queue import WorkQueue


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
        async def send_or_give_up(message: Message) -> None:
            async with asyncio.timeout(STALL_SECONDS):
                await send(message)

        with self._queue.place(), closing(await self._queue.run(self._start)) as pieces:
            self.body_iterator = iterate_in_threadpool(pieces)
            with suppress(TimeoutError):
                await super().__call__(scope, receive, send_or_give_up)
