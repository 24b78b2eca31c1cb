"""What the routes share: the catalog, and the threads that keep it off the event loop."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated

from fastapi import Depends, Request

from vizinho.api.batcher import Batcher
from vizinho.api.bodies import Scratch
from vizinho.api.lanes import Lane
from vizinho.catalog import Catalog, Snapshot
from vizinho.errors import UnavailableError, VizinhoError
from vizinho.settings import Settings

# How often other processes' writes are loaded ahead of the requests that will need them.
SYNC_SECONDS = 1
DATABASE_SECONDS = 5

log = logging.getLogger(__name__)


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.catalog = Catalog(settings)
        self.scratch = Scratch(settings.data_dir / "tmp")
        self.is_loaded = False
        # The heavier the work, the less of it may wait.
        limit = settings.max_waiting
        self.batcher = Batcher(limit)
        self.predicting = Lane("large predictions", threads=4, limit=limit // 16)
        self.reading = Lane("reads", threads=8, limit=limit)
        self.writing = Lane("writes", threads=4, limit=limit // 4)
        self.learning = Lane("evaluations, tunings and audits", threads=2, limit=limit // 64)
        self.queues: list[Batcher | Lane] = [
            self.batcher,
            self.predicting,
            self.reading,
            self.writing,
            self.learning,
        ]
        self._next_versions: asyncio.Task[dict[str, int]] | None = None
        self._reading_versions = asyncio.Lock()

    async def current(self, name: str) -> Snapshot:
        """As `Catalog.current`, but on the event loop while the loaded snapshot is the latest."""
        store = self.catalog.store
        version = (
            store.peek_version(name) if store.is_embedded else (await self.versions()).get(name)
        )
        snapshot = self.catalog.loaded.get(name)
        if snapshot and snapshot.manifest.version == version:
            return snapshot
        return await self.reading.queue(self.catalog.current, name)

    async def versions(self) -> dict[str, int]:
        """Return the stored versions, from one read that all who are waiting for it share."""
        if self._next_versions is None:
            self._next_versions = asyncio.create_task(self._read_versions())
        return await asyncio.shield(self._next_versions)

    async def check_ready(self) -> None:
        await self.versions()
        if not self.is_loaded:
            raise UnavailableError("The datasets are still loading.")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        syncing = asyncio.create_task(self._keep_in_step())
        yield
        syncing.cancel()
        for queue in self.queues:
            queue.close()
        self.scratch.close()
        self.catalog.store.close()

    async def _read_versions(self) -> dict[str, int]:
        async with self._reading_versions:
            # Whoever comes from now on may know of a write that this read misses.
            self._next_versions = None
            try:
                reading = asyncio.to_thread(self.catalog.store.versions)
                return await asyncio.wait_for(reading, DATABASE_SECONDS)
            except TimeoutError:
                raise UnavailableError(
                    "The database is not answering. Try again shortly."
                ) from None

    async def _keep_in_step(self) -> None:
        while True:
            try:
                with suppress(VizinhoError):
                    await asyncio.to_thread(self.catalog.sync)
                    self.is_loaded = True
            except Exception:
                log.exception("Loading the datasets failed")
            await asyncio.sleep(SYNC_SECONDS)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
