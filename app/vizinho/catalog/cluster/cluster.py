"""A dataset spread over Ray actors, which answers as a single shard would."""

import math
from collections import Counter
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.catalog.manifest import Version
from vizinho.errors import InvalidInputError
from vizinho.predict import Voters
from vizinho.settings import Settings

if TYPE_CHECKING:
    from vizinho.catalog.cluster.actors import Crew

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
        self._crew: Crew | None = None
        if settings.ray_address and find_spec("ray"):
            from vizinho.catalog.cluster import actors as crew

            kept = earlier._crew if earlier else None
            self._crew = kept if kept and kept.serves(manifest) else crew.Crew(settings, manifest)

    def start(self) -> None:
        """Before a write that makes new shards is committed, see that Ray can run them."""
        crew = self._shards()
        if crew.since == self._manifest.version:
            crew.start()

    def search(
        self,
        vectors: Floats,
        k: int,
        where: pl.Expr | None = None,
        ids: bool = False,
        offsets: bool = False,
    ) -> Voters:
        """Return the k nearest rows that match, or all of them if there are fewer."""
        cells = self._manifest.shards * k * (vectors.shape[1] if offsets else 1)
        step, ask = max(1, MERGE_CELLS // max(1, cells)), self._shards().ask
        slices = [
            merge(ask(self._manifest, "search", vectors[at : at + step], k, where, ids, offsets), k)
            for at in range(0, max(1, len(vectors)), step)
        ]
        return _joined(slices, axis=0)

    def seconds(self, queries: int, k: int) -> float:
        """A shard may be away, so no search is sure to be short."""
        return math.inf

    def locate(self, ids: pl.Series) -> pl.DataFrame:
        found: list[pl.DataFrame] = self._shards().ask(self._manifest, "locate", ids)
        return pl.concat(found)

    def class_counts(self) -> Counter[float]:
        return sum(self._shards().ask(self._manifest, "class_counts"), Counter[float]())

    def memory(self) -> int:
        return self._crew.memory() if self._crew else 0

    def _shards(self) -> "Crew":
        # Without Ray a stored dataset can still be described, exported, unsharded or deleted.
        if not self._crew:
            check_ray(self._settings)
        assert self._crew
        return self._crew


def merge(parts: list[Voters], k: int) -> Voters:
    """Return the k nearest of the shards' nearest. A tie goes to the earlier row."""
    found = _joined(parts, axis=1)
    order = np.lexsort((found.positions, found.distances))[:, :k]
    queries = np.arange(len(order))[:, None]
    return Voters._make(None if field is None else field[queries, order] for field in found)


def _joined(parts: list[Voters], axis: int) -> Voters:
    return Voters._make(
        None if fields[0] is None else np.concatenate(fields, axis)
        for fields in zip(*parts, strict=True)
    )
