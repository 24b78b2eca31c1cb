"""Threads for the work that must stay off the event loop, behind bounded queues."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from vizinho.cancellation import CALLER_LEFT, stop_if_abandoned
from vizinho.errors import UnavailableError

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def overloaded(work: str, limit: int) -> UnavailableError:
    return UnavailableError(
        f"{limit} {work} are waiting, the most that `max_waiting` allows. Try again shortly."
    )


def _freeing_on_error(job: Callable[[], Result]) -> Result:
    """An error's traceback would keep all that the job held until the next full collection."""
    try:
        return job()
    except Exception as error:
        traceback.clear_frames(error.__traceback__)
        raise


async def _unless_abandoned(result: Awaitable[Result], cancel: Callable[[], object]) -> Result:
    def withdraw(_: object) -> None:
        cancel()

    left = CALLER_LEFT.get() or asyncio.Future()
    left.add_done_callback(withdraw)
    try:
        return await result
    except asyncio.CancelledError:
        stop_if_abandoned()
        raise
    finally:
        left.remove_done_callback(withdraw)


class WorkQueue:
    """One kind of work, which can fill its own queue but cannot hold up the other kinds."""

    def __init__(self, work: str, threads: int, limit: int) -> None:
        self.work = work
        self.waiting = 0
        self._limit = max(1, limit)
        self._threads, self._pool = threads, ThreadPoolExecutor(threads, work)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def refuse_if_full(self) -> None:
        if self.waiting >= self._limit:
            raise overloaded(self.work, self._limit)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue. Take it once the body is whole: a sender may stall."""
        self.refuse_if_full()
        self.waiting += 1
        try:
            yield
        finally:
            self.waiting -= 1

    async def run(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, key: str | None = None
    ) -> Result:
        """Run a job for a caller who holds a place. If that caller leaves, it is not started.

        Jobs with the same `key` wait for one lock, so they get only half of the threads.
        """
        if key is not None:
            share = self._shares.setdefault(key, asyncio.Semaphore(self._threads // 2))
            turn = asyncio.create_task(share.acquire())
            await _unless_abandoned(turn, turn.cancel)
            try:
                return await self.run(job, *arguments)
            finally:
                share.release()
        stop_if_abandoned()
        submitted = self._pool.submit(
            copy_context().run, partial(_freeing_on_error, lambda: job(*arguments))
        )
        # A job that has started keeps its place and its files until it stops.
        return await _unless_abandoned(asyncio.wrap_future(submitted), submitted.cancel)

    async def queue(
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments, key: str | None = None
    ) -> Result:
        with self.place():
            return await self.run(job, *arguments, key=key)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
