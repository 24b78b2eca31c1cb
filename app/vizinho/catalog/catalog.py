"""The datasets that this process serves, kept in step with the store."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import TypeVar

import polars as pl

from vizinho import heap
from vizinho.cancellation import stop_if_abandoned
from vizinho.catalog.chunk_reader import ChunkReader, naming_damage, open_rows
from vizinho.catalog.cluster.cluster import Cluster
from vizinho.catalog.manifest import Manifest, Version, no_dataset, read_manifest
from vizinho.catalog.memory.cache_budget import CacheBudget
from vizinho.catalog.memory.shard import Resources, Shard
from vizinho.catalog.snapshot import Snapshot
from vizinho.catalog.write.draft import Draft
from vizinho.catalog.write.precondition import UNCONDITIONAL, Precondition
from vizinho.catalog.write.text_vectors import TextVectors
from vizinho.embedding import Embedder
from vizinho.errors import ConflictError, DamagedError, NotFoundError, StaleError, in_background
from vizinho.settings import Settings
from vizinho.storage import Reader, Store, Writer
from vizinho.working_memory import WorkingMemory

# Work is repeated when a delete overtakes it; past this many times the caller gets a 503.
ATTEMPTS = 16

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Catalog:
    """Loads versions and publishes them. Its methods may block; reading `loaded` does not."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.store_url, scratch=settings.data_dir)
        # Polars counts the CPUs that a container's quota allows, which `os` does not.
        threads = settings.threads or max(1, pl.thread_pool_size() // settings.workers)
        self._resources = Resources(
            self.store, settings.search == "auto", threads, CacheBudget(self._cache_room)
        )
        self.embedder = Embedder(settings.embedding_model, threads)
        self._budget = settings.memory_budget // settings.workers
        self.working_memory = WorkingMemory(self._budget)
        self.loaded: dict[str, Snapshot] = {}
        self._building: dict[str, Manifest] = {}
        self._taking_room = threading.Lock()
        self._damaged: dict[str, tuple[tuple[int, int], str]] = {}
        self._loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def current(self, name: str) -> Snapshot:
        """Return a snapshot with every write that was acknowledged before this call."""
        version = self.store.version(name)
        if version is None:
            raise no_dataset(name)
        if snapshot := self.loaded_at(name, version):
            return snapshot
        with self._loading[name], self.store.read(name) as reader:
            return self._catch_up(reader, reader.version)

    def loaded_at(self, name: str, version: int | None) -> Snapshot | None:
        snapshot = self.loaded.get(name)
        return snapshot if snapshot and snapshot.manifest.version == version else None

    def using(self, name: str, work: Callable[[Snapshot], Result]) -> Result:
        """Do `work` on the current snapshot, and on a later one if a write overtakes it."""
        for _ in range(ATTEMPTS - 1):
            with suppress(StaleError):
                return work(self.current(name))
        return work(self.current(name))

    def sync(self) -> None:
        """Load what other processes wrote and let go of what they deleted or restored."""
        held = dict(self.loaded)
        generation, versions = self.store.generation(), self.store.versions()
        kept = {name for name in held if held[name].manifest.generation == generation}
        for name in held.keys() - (kept & versions.keys()):
            with self._loading[name]:
                if self.loaded.get(name) is held[name]:
                    del self.loaded[name]
        for name, version in versions.items():
            if not self.loaded_at(name, version):
                with in_background(f"Loading dataset '{name}'"):
                    self.current(name)
        del held
        self._resources.cache_budget.make_room()
        heap.trim()

    @contextmanager
    def editing(
        self, name: str, precondition: Precondition, vectors: TextVectors | None = None
    ) -> Iterator[tuple[Snapshot, Draft]]:
        """Lock a dataset, and give its latest snapshot with a draft of the next version."""
        with self._locked(name, precondition) as writer:
            with self._loading[name]:
                snapshot = self._catch_up(writer, writer.previous_version)
            # A write that needs no more than the dataset has now is never refused.
            room = max(self.room_for(writer), snapshot.manifest.bytes_per_shard)
            draft = Draft(writer, snapshot.manifest, snapshot.table, snapshot.model, room, vectors)
            with naming_damage(name):
                yield snapshot, draft

    @contextmanager
    def replacing(self, name: str, precondition: Precondition, may_exist: bool) -> Iterator[Writer]:
        """Lock a name, and give a writer for which it is empty."""
        with self.store.write(name) as writer:
            precondition.check(name, writer.previous_version if writer.exists else None)
            if writer.exists and not may_exist:
                raise ConflictError(
                    f"A dataset named '{name}' exists. Choose another name, or replace it with "
                    f"PUT /datasets/{name} or a copy with `replace`."
                )
            writer.clear()
            yield writer

    @contextmanager
    def unpublished(self, draft: Draft) -> Iterator[Snapshot]:
        """Give an unsharded draft as it stands, for its own writer to learn from."""
        with self._finished(draft) as version:
            shard = Shard(self._resources, version, draft.rows, is_draft=True)
            yield Snapshot(version, shard, lambda: nullcontext(draft.rows), self.embedder)

    def publish(self, draft: Draft) -> Snapshot:
        """Build the snapshot first: readers here never wait, and other datasets' writes barely."""
        name = draft.manifest.name
        draft.manifest.generation = draft.writer.generation
        with self._finished(draft) as version:
            snapshot = self._load(version, draft.rows)
            if isinstance(snapshot.shards, Cluster):
                snapshot.shards.start()
            draft.writer.store()
            if self._grows(draft):
                # Another process may have taken the room since this write began.
                draft.writer.serialize_commits()
                draft.check_fits(snapshot.model, self.room_for(draft.writer))
            stop_if_abandoned()
            with self._loading[name]:
                draft.writer.commit()
                self.loaded[name] = snapshot
        self._resources.cache_budget.make_room()
        return snapshot

    def delete(self, name: str, precondition: Precondition = UNCONDITIONAL) -> None:
        with self._locked(name, precondition) as writer:
            writer.clear()
            writer.put_manifest(None)
            writer.store()
            with self._loading[name]:
                writer.commit()
                self.loaded.pop(name, None)

    def room_for(self, writer: Writer) -> int:
        """Return what other datasets leave of the memory budget: stored, or being built here."""
        others = dict(self._building)
        for name, version in writer.other_versions().items():
            loaded = self.loaded_at(name, version)
            with suppress(NotFoundError, DamagedError):
                if name not in others:
                    others[name] = loaded.manifest if loaded else read_manifest(writer.other(name))
        return self._left_by(one for name, one in others.items() if name != writer.name)

    @contextmanager
    def _finished(self, draft: Draft) -> Iterator[Version]:
        """Give a draft's version, and keep the room for its index from other writes meanwhile."""
        version, name = draft.finish(), draft.manifest.name
        try:
            if self._grows(draft):
                with self._taking_room:
                    draft.check_fits(version.model, self.room_for(draft.writer))
                    self._building[name] = version.manifest
            yield version
        finally:
            self._building.pop(name, None)

    def _grows(self, draft: Draft) -> bool:
        """Tell whether a draft takes more of this process's memory than its dataset did."""
        before = self.loaded_at(draft.manifest.name, draft.writer.previous_version)
        held = before.manifest.bytes_per_shard if before and before.manifest.shards == 1 else 0
        return draft.manifest.shards == 1 and draft.manifest.bytes_per_shard > held

    @contextmanager
    def _locked(self, name: str, precondition: Precondition) -> Iterator[Writer]:
        with self.store.write(name) as writer:
            if not writer.exists:
                raise no_dataset(name)
            precondition.check(name, writer.previous_version)
            yield writer

    def _cache_room(self) -> int:
        return self._left_by(snapshot.manifest for snapshot in list(self.loaded.values()))

    def _left_by(self, manifests: Iterable[Manifest]) -> int:
        return self._budget - sum(one.bytes_per_shard for one in manifests if one.shards == 1)

    def _catch_up(self, reader: Reader, version: int) -> Snapshot:
        name = reader.name
        earlier = self._earlier(reader)
        if earlier and earlier.manifest.version == version:
            return earlier
        if self._damaged.get(name, (None,))[0] != (reader.generation, version):
            try:
                with naming_damage(name):
                    stored = Version.read(reader, earlier.version if earlier else None)
                    snapshot = self._load(stored, ChunkReader(reader, stored.manifest))
                self.loaded[name] = snapshot
                return snapshot
            except DamagedError as error:
                log.error("%s", error)
                self._damaged[name] = (reader.generation, version), error.detail
        raise DamagedError(self._damaged[name][1])

    def _earlier(self, reader: Reader) -> Snapshot | None:
        """Return the loaded snapshot, unless a backup has been restored since it was read."""
        loaded = self.loaded.get(reader.name)
        return loaded if loaded and loaded.manifest.generation == reader.generation else None

    def _load(self, version: Version, stored: ChunkReader) -> Snapshot:
        earlier = self._earlier(stored.reader)
        held = earlier.shards if earlier else None
        shards: Shard | Cluster
        if version.manifest.shards > 1:
            shards = Cluster(self.settings, version, held if isinstance(held, Cluster) else None)
        else:
            kept = held if isinstance(held, Shard) else None
            shards = Shard.load(self._resources, version, stored, kept)
        reopen = partial(open_rows, self.store, version.manifest)
        return Snapshot(version, shards, reopen, self.embedder)
