"""A dataset spread over Ray actors, which answers as a single shard would."""

import math
from collections import Counter
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.manifest import Version
from vizinho.catalog.neighbours import Filter, Neighbours, SearchRequest, Where, concatenate, merge
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings

if TYPE_CHECKING:
    from vizinho.catalog.cluster.actors import ActorGroup

# Every shard returns k rows for each query; queries go in slices that bound their sum.
MERGE_CELLS = 2**22


def check_ray(settings: Settings) -> None:
    """Refuse shards on a server that has nowhere to put them."""
    if not settings.ray_address:
        raise InvalidInputError("`shards` needs a Ray cluster: set the server's `ray_address`.")
    if not find_spec("ray"):
        raise InvalidInputError("`shards` needs vizinho's `ray` extra on the server.")


class Cluster:
    """One version on the shards. Making it waits for nothing, and the shards load by themselves."""

    def __init__(self, settings: Settings, version: Version, earlier: "Cluster | None") -> None:
        self._settings = settings
        self._manifest = manifest = version.manifest
        self._actors: ActorGroup | None = None
        if settings.ray_address and find_spec("ray"):
            from vizinho.catalog.cluster import actors

            kept = earlier._actors if earlier else None
            is_kept = kept and kept.manifest.sharding == manifest.sharding
            self._actors = kept if is_kept else actors.ActorGroup(settings, manifest)

    def start(self) -> None:
        """Before a write that makes new shards is committed, see that Ray can run them."""
        actors = self._required_actors()
        if actors.manifest.version == self._manifest.version:
            actors.start()

    def search(self, request: SearchRequest) -> Neighbours:
        vectors, k = request.vectors, request.k
        cells = self._manifest.shards * k * (vectors.shape[1] if request.offsets else 1)
        step = max(1, MERGE_CELLS // max(1, cells))
        slices = [
            merge(self._ask("search", request.part(at, step)), k)
            for at in range(0, max(1, len(vectors)), step)
        ]
        return concatenate(slices, axis=0)

    def seconds(self, queries: int, k: int, filter: Filter) -> float:
        """A shard may be away, so no search is sure to be short."""
        return math.inf

    def has_loaded(self, filter: Filter, columns: tuple[str, ...]) -> bool:
        return False

    def locate(self, ids: pl.Series) -> pl.DataFrame:
        found: list[pl.DataFrame] = self._ask("locate", ids)
        return pl.concat(found)

    def positions(self, where: Where) -> Ints:
        return np.sort(np.concatenate(self._ask("positions", where)))

    def value_counts(self, column: str) -> Counter[float]:
        return sum(self._ask("value_counts", column), Counter[float]())

    def longest_cell(self, key: str) -> int:
        lengths: list[int] = self._ask("longest_cell", key)
        return max(lengths)

    def memory(self) -> int:
        return self._actors.memory() if self._actors else 0

    def _ask(self, method: str, argument: object) -> list[Any]:
        return self._required_actors().ask(self._manifest, method, argument)

    def _required_actors(self) -> "ActorGroup":
        # Without Ray a stored dataset can still be described, exported, unsharded or deleted.
        if not self._actors:
            check_ray(self._settings)
        assert self._actors
        return self._actors
