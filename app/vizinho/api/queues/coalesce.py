"""Request coalescing: work that arrives while a thread is busy is done together afterwards."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Generic, TypeVar

from vizinho.api.queues.work_queue import overloaded
from vizinho.cancellation import CALLER_LEFT
from vizinho.errors import AbandonedError

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")
Left = asyncio.Future[None] | None


class Coalescer(Generic[Key, Item, Result]):
    """One thread calls `run` on all the waiting items of a key. No timer delays the first.

    A call begins after its items arrived, so it sees every write that their senders know of.
    """

    def __init__(
        self,
        work: str,
        run: Callable[[Key, Sequence[Item]], Sequence[Result]],
        limit: int | None = None,
    ) -> None:
        self.work = work
        self.waiting = 0
        self._run, self._limit = run, limit
        self._queue: SimpleQueue[tuple[Key, Item, asyncio.Future[Result], Left] | None] = (
            SimpleQueue()
        )
        threading.Thread(target=self._serve, name=work, daemon=True).start()

    def submit(self, key: Key, item: Item) -> asyncio.Future[Result]:
        if self.waiting == self._limit:
            raise overloaded(self.work, self.waiting)
        self.waiting += 1
        future = asyncio.get_running_loop().create_future()
        self._queue.put((key, item, future, CALLER_LEFT.get()))
        return future

    def close(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        # A function for each round, so that an idle thread keeps no replaced snapshot alive.
        while self._serve_waiting():
            pass

    def _serve_waiting(self) -> bool:
        waiting = [self._queue.get()]
        waiting += [self._queue.get() for _ in range(self._queue.qsize())]
        groups = defaultdict(list)
        for key, item, future, left in filter(None, waiting):
            groups[key, bool(left and left.done())].append((item, future))
        for (key, is_abandoned), group in groups.items():
            items, futures = zip(*group, strict=True)
            results: Sequence[Result | Exception]
            try:
                results = [AbandonedError()] * len(items) if is_abandoned else self._run(key, items)
            except Exception as error:
                results = [error] * len(items)
            with suppress(RuntimeError):  # The loop has closed meanwhile.
                futures[0].get_loop().call_soon_threadsafe(self._settle, futures, results)
        return all(waiting)

    def _settle(
        self, futures: Sequence[asyncio.Future[Result]], results: Sequence[Result | Exception]
    ) -> None:
        self.waiting -= len(futures)
        for future, result in zip(futures, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
