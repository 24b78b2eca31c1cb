"""The client's I/O (requests, slow conversions and sleeps), once for asyncio and once blocking."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, closing
from typing import Any, TypeVar

import httpx

Result = TypeVar("Result")
Sink = Callable[[bytes], object]
OnBytes = Callable[[int, int], object]
"""Is told how many bytes have gone, and of how many."""


class AsyncBackend:
    def __init__(self, **http_options: Any) -> None:
        self.http = httpx.AsyncClient(**http_options)

    async def exchange(self, request: httpx.Request, sink: Sink | None) -> httpx.Response:
        """Send a request. A good answer's body goes to the sink, if there is one."""
        async with aclosing(await self.http.send(request, stream=True)) as response:
            if sink and response.is_success:
                async for piece in response.aiter_bytes():
                    sink(piece)
            else:
                await response.aread()
        return response

    async def offload(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """Do something that would hold up the caller's event loop."""
        return await asyncio.to_thread(job, *arguments)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self.http.aclose()


class BlockingBackend:
    """Its coroutines never suspend, so what awaits them runs to its end with no event loop."""

    def __init__(self, **http_options: Any) -> None:
        self.http = httpx.Client(**http_options)

    async def exchange(self, request: httpx.Request, sink: Sink | None) -> httpx.Response:
        with closing(self.http.send(request, stream=True)) as response:
            if sink and response.is_success:
                for piece in response.iter_bytes():
                    sink(piece)
            else:
                response.read()
        return response

    async def offload(self, job: Callable[..., Result], *arguments: Any) -> Result:
        return job(*arguments)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self.http.close()


class ProgressStream(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A request's body as it is read from a file, for either backend."""

    def __init__(self, request: httpx.Request, progress: OnBytes | None) -> None:
        assert isinstance(request.stream, httpx.SyncByteStream)
        self._pieces = request.stream
        self._size = int(request.headers["content-length"])
        self._progress = progress

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for piece in self._pieces:
            yield piece
            sent = self._count(sent, piece)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        sent, pieces = 0, filter(None, self._pieces)
        while piece := await asyncio.to_thread(next, pieces, b""):
            yield piece
            sent = self._count(sent, piece)

    def _count(self, sent: int, piece: bytes) -> int:
        if self._progress:
            self._progress(sent + len(piece), self._size)
        return sent + len(piece)
