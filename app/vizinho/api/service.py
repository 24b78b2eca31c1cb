"""What the routes share: the catalog, and the threads that keep it off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Annotated, TypeVar

from fastapi import Depends, Request

from vizinho.api.predict.batch import search_together
from vizinho.api.queues.coalesce import Coalescer
from vizinho.api.queues.work_queue import WorkQueue
from vizinho.api.scratch import Scratch
from vizinho.api.spool import SpoolSpace
from vizinho.catalog import Catalog, Snapshot
from vizinho.errors import TooLargeError, UnavailableError, in_background
from vizinho.settings import Settings

# How often other processes' writes are loaded ahead of the requests that will need them.
SYNC_SECONDS = 1
# A judgement: room for a few wide embeddings or a sheet of rows, yet read in milliseconds.
QUICK_BODY_BYTES = 2**18

Result = TypeVar("Result")


class Service:
    """One worker's state."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.catalog = Catalog(settings)
        self.scratch = Scratch(settings.data_dir / "tmp")
        self.spool_space = SpoolSpace(settings.max_request_memory // 8, self.scratch)
        self.is_loaded = False
        # The heavier the work, the less of it may wait.
        limit = settings.max_waiting
        self.batcher = Coalescer("small predictions", search_together, limit)
        self.quick = WorkQueue("quick predictions", threads=8, limit=limit)
        self.predicting = WorkQueue("large predictions", threads=4, limit=limit // 16)
        self.reading = WorkQueue("reads", threads=8, limit=limit)
        self.exporting = WorkQueue("exports", threads=4, limit=limit // 4)
        self.writing = WorkQueue("writes", threads=4, limit=limit // 4)
        self.learning = WorkQueue("evaluations, tunings and audits", threads=2, limit=limit // 64)
        self.queues = (
            self.batcher, self.quick, self.predicting, self.reading, self.exporting,
            self.writing, self.learning,
        )  # fmt: skip
        self._versions = Coalescer("versions", self._read_version)
        self._syncing = WorkQueue("loads", threads=1, limit=1)

    async def current(self, name: str) -> Snapshot:
        """As `Catalog.current`, but on the event loop while the loaded snapshot is the latest."""
        return (
            self.surely_current(name)
            or self.catalog.loaded_at(name, await self._versions.submit(name, None))
            or await self.reading.queue(self.catalog.current, name)
        )

    def surely_current(self, name: str) -> Snapshot | None:
        """Return the loaded snapshot if it is surely the latest, without asking the database."""
        return self.catalog.loaded_at(name, self.catalog.store.known_version(name))

    async def run_by_size(self, body_bytes: int, work: Callable[[bool], Result]) -> Result:
        """Keep small work from waiting behind large work, though only a thread can tell which is.

        `work(True)` must raise `TooLargeError` before it has done much, unless it is small.
        """
        if body_bytes <= QUICK_BODY_BYTES:
            with suppress(TooLargeError):
                return await self.quick.queue(work, True)
        return await self.predicting.queue(work, False)

    async def sync(self) -> None:
        """Take in what other processes wrote and deleted."""
        await self._syncing.run(self.catalog.sync)

    async def check_ready(self) -> None:
        await self._versions.submit("", None)
        if not self.is_loaded:
            raise UnavailableError("The datasets are still loading.")

    @asynccontextmanager
    async def running(self, background: Coroutine[None, None, None]) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(self._sync_forever()), asyncio.create_task(background)]
        yield
        for task in tasks:
            task.cancel()
        for threads in (*self.queues, self._syncing, self._versions):
            threads.close()
        self.scratch.close()
        # With several workers, their supervisor erases once the last has stopped.
        self.catalog.store.close(erase=self.settings.workers == 1)

    def _read_version(self, name: str, askers: Sequence[None]) -> list[int | None]:
        return [self.catalog.store.version(name)] * len(askers)

    async def _sync_forever(self) -> None:
        while True:
            with in_background("Loading the datasets"):
                await self.sync()
                self.is_loaded = True
            await asyncio.sleep(SYNC_SECONDS)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
