"""One version of a dataset, loaded. It never changes, so readers need no lock."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
import orjson
import polars as pl

from vizinho.arrays import Floats, Targets
from vizinho.cancellation import stop_if_abandoned
from vizinho.catalog.chunk_reader import ID, POSITION, ChunkReader, no_rows
from vizinho.catalog.cluster.cluster import Cluster
from vizinho.catalog.manifest import Version
from vizinho.catalog.memory.shard import Shard
from vizinho.catalog.model import ROW_WEIGHT
from vizinho.catalog.neighbours import Neighbours, SearchRequest
from vizinho.catalog.settings import voting_of
from vizinho.embedding import Embedder
from vizinho.learn import Calibration, Sample
from vizinho.predict import Voters, Voting
from vizinho.search import split_keys

# Callers choose k and the weighting freely, so the calibrations that are kept need a bound.
CALIBRATIONS_KEPT = 16


class Snapshot:
    """Answers for one version; it is also the `Dataset` that `learn` works on."""

    def __init__(
        self,
        version: Version,
        shards: Shard | Cluster,
        stored: Callable[[], AbstractContextManager[ChunkReader]],
        threads: int,
        embedder: Embedder,
    ) -> None:
        self.stored, self.threads, self.embedder = stored, threads, embedder
        self.version, self.shards = version, shards
        self.manifest, self.model = manifest, model = version
        self.table, self.encoder, self.tuning = model.table, model.encoder, model.tuning
        self.rows, self.metric = manifest.rows, manifest.metric
        self.target, self.labels = model.target.name, model.target.decode
        self.configuration = version.configuration
        self.voting = voting_of(manifest.settings, model.table.task, manifest.rows)
        self.vote_columns = tuple(model.vote_columns)
        """What a search must look up for its rows to become `voters`."""
        self._longest: dict[str, int] = {}
        self._calibrations: dict[Voting, Calibration] = {}
        self._calibrating: WeakValueDictionary[Voting, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def voters(self, found: Neighbours) -> Voters:
        """Give the rows that a search found their targets and weights."""
        distances, positions, columns, offsets = found
        targets, weights, keys = columns[self.model.target.key], columns.get(ROW_WEIGHT), None
        if offsets is not None and (entries := len(self.encoder.sparse_columns)):
            offsets, keys = split_keys(offsets, entries)
        return Voters(distances, positions, targets, weights, offsets, keys, self._balance(targets))

    def find_voters(self, encoded: Floats, k: int, *, offsets: bool = False) -> Voters:
        stop_if_abandoned()
        request = SearchRequest(self.model.project(encoded), k, self.vote_columns, offsets=offsets)
        return self.voters(self.shards.search(request))

    def calibration(self, voting: Voting) -> Calibration:
        """Calibrate once for each way of voting. A slow one holds up none of the others."""
        with self._lock:
            calibrating = self._calibrating.setdefault(voting, threading.Lock())
        # The calibration may be another caller's, and outlast this one.
        while not calibrating.acquire(timeout=0.1):
            stop_if_abandoned()
        try:
            calibration = self._calibrations.get(voting) or Calibration(self, voting)
            with self._lock:
                self._calibrations[voting] = calibration
                if len(self._calibrations) > CALIBRATIONS_KEPT:
                    del self._calibrations[next(iter(self._calibrations))]
            return calibration
        finally:
            calibrating.release()

    @cached_property
    def class_counts(self) -> Counter[float]:
        return self.shards.value_counts(self.model.target.key)

    @cached_property
    def longest_label(self) -> int:
        """In bytes of JSON; 0 for a target of numbers."""
        return max(map(len, map(orjson.dumps, self.model.target.labels)), default=0)

    def longest_cell(self, key: str) -> int:
        """Return the bytes of the longest text or vector among the ids, or in a stored column."""
        if key not in self._longest:
            self._longest[key] = self.shards.longest_cell(key)
        return self._longest[key]

    def gather(self, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat([no_rows(self.table), *frames])

    def sample(self, limit: int) -> Sample:
        with self.stored() as stored:
            rows = self.gather(stored.sample(limit))
        positions, votes = rows[POSITION].to_numpy(writable=True), self.model.vote_arrays(rows)
        targets, weights = votes[self.model.target.key], votes.get(ROW_WEIGHT)
        if (balance := self._balance(targets)) is not None:
            weights = balance if weights is None else balance * weights
        return Sample(positions, rows[ID].to_numpy(), self.encoder.encode(rows), targets, weights)

    def _balance(self, targets: Targets) -> Floats | None:
        """Return the weight of each target's class, or None if all classes weigh the same."""
        if not (self.manifest.settings.class_weight and self.rows):
            return None
        classes, class_weights = self._class_weights
        return class_weights[np.searchsorted(classes, targets)]

    @cached_property
    def _class_weights(self) -> tuple[Targets, Floats]:
        classes, counts = zip(*sorted(self.class_counts.items()), strict=True)
        return np.array(classes), self.rows / (len(classes) * np.array(counts))
