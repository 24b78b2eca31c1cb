"""One version of a dataset, loaded. It never changes, so readers need no lock."""

import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from vizinho.arrays import Floats, Targets
from vizinho.catalog.chunk_reader import ID, POSITION, StoredRows, no_rows, open_rows
from vizinho.catalog.manifest import Version
from vizinho.catalog.memory.shard import Engine
from vizinho.errors import InvalidInputError, NotFoundError
from vizinho.learn import Calibration, Sample, calibrate
from vizinho.predict import Voters, Voting
from vizinho.vocabulary import Label

# Callers choose k and the weighting freely, so the calibrations that are kept need a bound.
CALIBRATIONS_KEPT = 16


class Searchable(Protocol):
    """Where the rows are: a shard in this process, or a cluster of them."""

    def search(
        self,
        vectors: Floats,
        k: int,
        where: pl.Expr | None = None,
        ids: bool = False,
        offsets: bool = False,
    ) -> Voters: ...
    def seconds(self, queries: int, k: int) -> float: ...
    def locate(self, ids: pl.Series) -> pl.DataFrame: ...
    def class_counts(self) -> Counter[float]: ...
    def memory(self) -> int: ...


class Snapshot:
    """Answers for one version; it is also the `Dataset` that `learn` works on."""

    def __init__(self, engine: Engine, version: Version, shards: Searchable) -> None:
        self._store = engine.store
        self.threads = engine.threads
        self.version = version
        self.shards = shards
        self.manifest = version.manifest
        self.table = version.table
        self.space = version.space
        self.rows = version.manifest.rows
        self.metric = version.manifest.metric
        self.voting = version.voting
        self.encoder = version.model.encoder
        self.tuning = version.model.tuning
        self.target = version.table.target
        self._calibrations: dict[Voting, Calibration] = {}
        self._calibrating = threading.Lock()

    def nearest(
        self,
        vectors: Floats,
        k: int,
        where: pl.Expr | None = None,
        ids: bool = False,
        offsets: bool = False,
    ) -> Voters:
        """Return the k nearest rows that match, or all of them if there are fewer."""
        found = self.shards.search(vectors, k, where, ids, offsets)
        if self.manifest.settings.class_weight:
            return found._replace(weights=self._balanced(found.targets, found.weights))
        return found

    def find_voters(self, encoded: Floats, k: int, *, offsets: bool = False) -> Voters:
        return self.nearest(self.space.place(encoded), k, offsets=offsets)

    def labels(self, targets: Targets) -> list[Label]:
        return self.space.labels(targets)

    def calibration(self, voting: Voting) -> Calibration:
        with self._calibrating:
            if voting not in self._calibrations:
                if len(self._calibrations) == CALIBRATIONS_KEPT:
                    del self._calibrations[next(iter(self._calibrations))]
                self._calibrations[voting] = calibrate(self, voting)
            return self._calibrations[voting]

    def stored(self) -> AbstractContextManager[StoredRows]:
        return open_rows(self._store, self.manifest)

    def gather(self, frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat([no_rows(self.table), *frames])

    def sample(self, limit: int) -> Sample:
        with self.stored() as stored:
            return self._as_sample(self.gather(stored.sample(limit)))

    def locate(self, written_ids: list[str]) -> pl.DataFrame:
        """Return the id and position of each row asked for, in that order. All must exist."""
        ids = pl.Series(
            ID, [self._read_id(text) for text in written_ids], no_rows(self.table)[ID].dtype
        )
        found = ids.to_frame().join(
            self.shards.locate(ids), on=ID, how="left", maintain_order="left"
        )
        if len(unknown := found[POSITION].is_null().arg_true()):
            raise NotFoundError(
                f"Dataset '{self.manifest.name}' has no row with id {written_ids[unknown[0]]}."
            )
        return found

    @cached_property
    def class_counts(self) -> Counter[float]:
        return self.shards.class_counts()

    def _read_id(self, text: str) -> object:
        if self.table.id:
            return self.table.cell(self.table.id, text)
        if not (text.isdecimal() and len(text) < 19):
            raise InvalidInputError(f"Rows are numbered from 0, and id '{text}' is no row number.")
        return int(text)

    @cached_property
    def _class_weights(self) -> tuple[Targets, Floats]:
        classes, counts = zip(*sorted(self.class_counts.items()), strict=True)
        return np.array(classes), self.rows / (len(classes) * np.array(counts))

    def _balanced(self, targets: Targets, row_weights: Floats | None) -> Floats:
        classes, class_weights = self._class_weights
        weights = class_weights[np.searchsorted(classes, targets)]
        return weights if row_weights is None else weights * row_weights

    def _as_sample(self, rows: pl.DataFrame) -> Sample:
        targets = self.space.targets(rows).copy()
        column = self.table.row_weight
        weights = rows[column].to_numpy(writable=True) if column else None
        if self.manifest.settings.class_weight and len(rows):
            weights = self._balanced(targets, weights)
        positions = rows[POSITION].to_numpy(writable=True)
        return Sample(positions, rows[ID].to_numpy(), self.encoder.encode(rows), targets, weights)
