"""A response that is made piece by piece while it is sent."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import closing, suppress

from fastapi.responses import StreamingResponse
from starlette.concurrency import iterate_in_threadpool
from starlette.types import Message, Receive, Scope, Send

from vizinho.api.bodies import STALL_SECONDS
from vizinho.api.workers.lanes import Lane


class Download(StreamingResponse):
    """Holds a place in a lane, and a view of the database, for only as long as its client reads."""

    def __init__(
        self,
        lane: Lane,
        start: Callable[[], Generator[bytes, None, None]],
        media_type: str,
        headers: dict[str, str],
    ) -> None:
        super().__init__((), media_type=media_type, headers=headers)
        self._lane = lane
        self._start = start

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_or_give_up(message: Message) -> None:
            async with asyncio.timeout(STALL_SECONDS):
                await send(message)

        with self._lane.place(), closing(await self._lane.run(self._start)) as pieces:
            self.body_iterator = iterate_in_threadpool(pieces)
            with suppress(TimeoutError):
                await super().__call__(scope, receive, send_or_give_up)
