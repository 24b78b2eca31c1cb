"""Threads for the work that must stay off the event loop, behind bounded queues."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from vizinho.errors import UnavailableError

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def overloaded(work: str, limit: int) -> UnavailableError:
    return UnavailableError(
        f"{limit} {work} are waiting, the most that `max_waiting` allows. Try again shortly."
    )


class WorkQueue:
    """One kind of work, which can fill its own queue but cannot hold up the other kinds."""

    def __init__(self, work: str, threads: int, limit: int) -> None:
        self.work = work
        self.waiting = 0
        self._limit = max(1, limit)
        self._pool = ThreadPoolExecutor(threads, work)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue. Take it before reading a body, so that refusal is quick."""
        if self.waiting >= self._limit:
            raise overloaded(self.work, self._limit)
        self.waiting += 1
        try:
            yield
        finally:
            self.waiting -= 1

    async def run(self, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Run a job for a caller who holds a place."""
        return await asyncio.wrap_future(self._pool.submit(job, *arguments))

    async def queue(self, job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        with self.place():
            return await self.run(job, *arguments)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
