"""One version of a dataset, loaded. It never changes, so readers need no lock."""

import copy
from collections.abc import Hashable, Iterable

import polars as pl

from vizinho.catalog.chunk_reader import no_rows
from vizinho.catalog.cluster.cluster import Cluster
from vizinho.catalog.manifest import Version
from vizinho.catalog.memory.shard import Shard
from vizinho.catalog.settings import DEFAULT_K, voting_of
from vizinho.catalog.target_view import OpenRows, TargetView
from vizinho.embedding import Embedder
from vizinho.errors import InvalidInputError


class Snapshot:
    """Answers for one version."""

    def __init__(
        self, version: Version, shards: Shard | Cluster, stored: OpenRows, embedder: Embedder
    ) -> None:
        self.version, self.shards, self.stored = version, shards, stored
        self.embedder = embedder
        self.manifest, self.model = manifest, model = version
        self.table, self.encoder = model.table, model.encoder
        self.rows, self.metric = manifest.rows, manifest.metric
        self.configuration = version.configuration
        self.default_k = voting_of(manifest.settings, "regression", manifest.rows).k
        self.least_k = (model.untuned or manifest.settings).k or DEFAULT_K
        """The k that a user has set, which a tuning or kriging may have raised."""
        self.targets = {
            name: TargetView(version, target, shards, stored)
            for name, target in model.targets.items()
        }
        self.vote_columns = tuple(model.vote_columns)
        """What a search must look up for its rows to become voters."""
        self.plans: dict[Hashable, object] = {}
        """Requests' plans, kept for later ones with the same options."""
        self._longest: dict[str, int] = {}

    def without_plans(self) -> "Snapshot":
        """Return a twin for a plan to hold. A cycle would keep a replaced version in memory."""
        twin = copy.copy(self)
        twin.plans = {}
        return twin

    def required_targets(self) -> list[TargetView]:
        """Return the targets, for work that cannot be done without one."""
        if not self.targets:
            name = self.manifest.name
            raise InvalidInputError(
                f"Dataset '{name}' has no target. POST /datasets/{name}/neighbors finds its "
                "nearest rows, and a PATCH can give it a `target`."
            )
        return list(self.targets.values())

    def longest_cell(self, key: str) -> int:
        """Return the bytes of the longest text or vector among the ids, or in a stored column."""
        if key not in self._longest:
            self._longest[key] = self.shards.longest_cell(key)
        return self._longest[key]

    def gather(self, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat([no_rows(self.table), *frames])
