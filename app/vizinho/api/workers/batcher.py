"""Small searches that arrive during another are run together, which costs far less for each."""

import asyncio
import threading
from collections import defaultdict
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from vizinho.api.workers.lanes import overloaded
from vizinho.arrays import Floats
from vizinho.catalog import Snapshot
from vizinho.predict import Voters


class Search(NamedTuple):
    snapshot: Snapshot
    vectors: Floats
    k: int
    ids: bool
    found: asyncio.Future[Voters]


class Batcher:
    """One thread that searches for all who are waiting. No timer delays the first of them."""

    work = "small predictions"

    def __init__(self, limit: int) -> None:
        self.waiting = 0
        self._limit = limit
        self._queue: SimpleQueue[Search | None] = SimpleQueue()
        threading.Thread(target=self._serve, name=self.work, daemon=True).start()

    def search(
        self, snapshot: Snapshot, vectors: Floats, k: int, ids: bool
    ) -> asyncio.Future[Voters]:
        """Return at least the k nearest rows: another request may have wanted more."""
        if self.waiting >= self._limit:
            raise overloaded(self.work, self._limit)
        self.waiting += 1
        found = asyncio.get_running_loop().create_future()
        self._queue.put(Search(snapshot, vectors, k, ids, found))
        return found

    def close(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        while self._serve_waiting():
            pass

    def _serve_waiting(self) -> bool:
        waiting = [self._queue.get()]
        waiting += [self._queue.get() for _ in range(self._queue.qsize())]
        batches = defaultdict(list)
        for search in filter(None, waiting):
            batches[search.snapshot].append(search)
        for snapshot, batch in batches.items():
            result: Voters | Exception
            try:
                vectors = np.concatenate([search.vectors for search in batch])
                k, ids = max(search.k for search in batch), any(search.ids for search in batch)
                result = snapshot.nearest(vectors, k, ids=ids)
            except Exception as error:
                result = error
            batch[0].found.get_loop().call_soon_threadsafe(self._deliver, batch, result)
        return all(waiting)

    def _deliver(self, batch: list[Search], result: Voters | Exception) -> None:
        self.waiting -= len(batch)
        stop = 0
        for search in batch:
            start, stop = stop, stop + len(search.vectors)
            if search.found.cancelled():
                continue
            if isinstance(result, Exception):
                search.found.set_exception(result)
            else:
                own: list[Any] = [None if part is None else part[start:stop] for part in result]
                search.found.set_result(Voters(*own))
