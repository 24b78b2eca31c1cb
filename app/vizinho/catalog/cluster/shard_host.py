"""One shard of a dataset, kept loaded in a process of its own."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl
from pydantic import SecretStr

from vizinho.catalog.chunk_reader import ChunkReader, open_rows
from vizinho.catalog.manifest import Manifest, Version, overtaken, read_manifest
from vizinho.catalog.memory.cache_budget import CacheBudget
from vizinho.catalog.memory.shard import Resources, Shard
from vizinho.errors import UnavailableError, in_background
from vizinho.settings import Settings
from vizinho.storage import Reader, Store

# How often writes are loaded ahead of the requests that will need them.
FOLLOW_SECONDS = 1
# A call waits this long for a load; then its caller decides whether to ask again.
LOAD_SECONDS = 0.5
# Requests in flight may want a version that has just been overtaken.
VERSIONS_KEPT = 8
KEEP_SECONDS = 10


class LoadingError(UnavailableError):
    """A shard is not there yet. It is worth a short wait."""


class ShardSpec(NamedTuple):
    """Which shard to keep, and how."""

    store_url: SecretStr
    first: Manifest
    number: int
    accelerate: bool
    threads: int | None
    memory_budget: int

    @classmethod
    def of(cls, settings: Settings, first: Manifest, number: int) -> Self:
        url, budget = SecretStr(settings.store_url), settings.memory_budget // settings.workers
        return cls(url, first, number, settings.search == "auto", settings.threads, budget)


def is_superseded(manifest: Manifest, reader: Reader) -> bool:
    """Return whether the dataset has since been deleted, replaced, resharded or restored."""
    return reader.generation != manifest.generation or (
        reader.version >= manifest.version
        and (not reader.exists or read_manifest(reader).sharding != manifest.sharding)
    )


class ShardHost:
    """Follows the store, and calls `shut_down` when its shard is superseded."""

    def __init__(self, spec: ShardSpec, shut_down: Callable[[], None]) -> None:
        self._spec = spec
        self._shut_down = shut_down
        # Only the loader's thread changes which versions are held.
        self._loader = ThreadPoolExecutor(1)
        self._held: dict[int, Shard] = {}
        self._last_used: dict[int, float] = {}
        self._loads: dict[int, Future[Shard]] = {}
        self._lock = threading.Lock()
        threading.Thread(target=self._follow, daemon=True).start()

    def shard(self, manifest: Manifest) -> Shard:
        """Return exactly that version's rows."""
        version = manifest.version
        with self._lock:
            self._last_used[version] = time.monotonic()
            if shard := self._held.get(version):
                return shard
            if not (load := self._loads.get(version)):
                load = self._loads[version] = self._loader.submit(self._load, manifest)
        try:
            return load.result(LOAD_SECONDS)
        except TimeoutError:
            raise LoadingError("A shard is loading.") from None
        finally:
            if load.done():
                with self._lock:
                    self._loads.pop(version, None)

    def check_store(self) -> None:
        """Raise if this process cannot read the database."""
        self._resources.store.versions()

    def memory(self) -> int:
        return sum(shard.memory() for shard in self._latest())

    @cached_property
    def _resources(self) -> Resources:
        spec = self._spec
        store = Store(spec.store_url.get_secret_value(), "read")
        threads = spec.threads or pl.thread_pool_size()
        return Resources(
            store, spec.accelerate, threads, CacheBudget(self._cache_room), spec.number
        )

    def _latest(self) -> list[Shard]:
        held = dict(self._held)
        return [held[max(held)]] if held else []

    def _cache_room(self) -> int:
        rows = sum(shard.version.manifest.bytes_per_shard for shard in self._latest())
        return self._spec.memory_budget - rows

    def _follow(self) -> None:
        while True:
            with in_background("Loading a shard"):
                if not self._loader.submit(self._catch_up).result():
                    return self._shut_down()
            time.sleep(FOLLOW_SECONDS)

    def _catch_up(self) -> bool:
        """Load the latest version, and return whether this shard is still wanted."""
        first, store = self._spec.first, self._resources.store
        self._evict()
        if store.version(first.name) in self._held and store.generation() == first.generation:
            return True
        with store.read(first.name) as reader:
            if is_superseded(first, reader):
                return False
            # Until then the write that made this shard has yet to be committed.
            if reader.version >= first.version:
                latest = read_manifest(reader)
                self._build(latest, ChunkReader(reader, latest))
        return True

    def _load(self, manifest: Manifest) -> Shard:
        if shard := self._held.get(manifest.version):
            return shard
        with open_rows(self._resources.store, manifest) as stored:
            return self._build(manifest, stored)

    def _build(self, manifest: Manifest, stored: ChunkReader) -> Shard:
        # A refit replaces the model and clears the removal log, so both are only good until then.
        is_refitted = read_manifest(stored.reader).fitted_at != manifest.fitted_at
        held = {
            version: shard
            for version, shard in self._held.items()
            if shard.version.manifest.fitted_at == manifest.fitted_at
        }
        earlier = held.get(max((v for v in held if v <= manifest.version), default=0))
        if is_refitted or (held and not earlier):
            raise overtaken(manifest.name)
        # Letting go first means that a refit needs room for one copy of the rows, not two.
        self._held = held
        model = Version.read(stored.reader, earlier.version if earlier else None).model
        shard = Shard.load(self._resources, Version(manifest, model), stored, earlier)
        self._held = held | {manifest.version: shard}
        self._evict()
        self._resources.cache_budget.make_room()
        return shard

    def _evict(self) -> None:
        with self._lock:
            recent = sorted(self._last_used, key=self._last_used.__getitem__)[-VERSIONS_KEPT:]
            since = time.monotonic() - KEEP_SECONDS
            self._last_used = {v: self._last_used[v] for v in recent if self._last_used[v] > since}
            kept = {*self._last_used, max(self._held, default=0)}
            self._held = {v: shard for v, shard in self._held.items() if v in kept}
            self._loads = {v: load for v, load in self._loads.items() if v in self._last_used}
