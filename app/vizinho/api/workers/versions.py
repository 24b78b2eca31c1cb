"""Stored versions for the event loop. Requests that wait together share one read."""

import asyncio
import threading
from collections import defaultdict
from contextlib import suppress
from queue import SimpleQueue

from vizinho.storage import Store

Waiter = asyncio.Future[int | None]


class Versions:
    """A read begins after its requests arrived, so it sees every write that they know of."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: SimpleQueue[tuple[str, Waiter] | None] = SimpleQueue()
        threading.Thread(target=self._serve, name="versions", daemon=True).start()

    def read(self, name: str) -> Waiter:
        waiter = asyncio.get_running_loop().create_future()
        self._queue.put((name, waiter))
        return waiter

    def close(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        while first := self._queue.get():
            waiting = [first, *(self._queue.get() for _ in range(self._queue.qsize()))]
            by_name = defaultdict(list)
            for name, waiter in filter(None, waiting):
                by_name[name].append(waiter)
            for name, waiters in by_name.items():
                self._answer(name, waiters)
            if not all(waiting):
                return

    def _answer(self, name: str, waiters: list[Waiter]) -> None:
        result: int | Exception | None
        try:
            result = self._store.version(name)
        except Exception as error:
            result = error
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            waiters[0].get_loop().call_soon_threadsafe(_deliver, waiters, result)


def _deliver(waiters: list[Waiter], result: int | Exception | None) -> None:
    for waiter in waiters:
        if waiter.cancelled():
            continue
        if isinstance(result, Exception):
            waiter.set_exception(result)
        else:
            waiter.set_result(result)
