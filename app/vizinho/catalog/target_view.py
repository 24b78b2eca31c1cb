"""A version as one of its targets sees it: who votes, and which rows may judge which."""

import copy
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Self

import numpy as np
import orjson
import polars as pl

from vizinho.arrays import Floats, Ints, Targets
from vizinho.cancellation import stop_if_abandoned
from vizinho.catalog.chunk_reader import ID, POSITION, ChunkReader, no_rows
from vizinho.catalog.cluster.cluster import Cluster
from vizinho.catalog.manifest import Version
from vizinho.catalog.memory.matching import narrowest_first
from vizinho.catalog.memory.memo import Memo
from vizinho.catalog.memory.shard import Shard
from vizinho.catalog.model import ROW_WEIGHT, Target
from vizinho.catalog.neighbours import Filter, Match, Neighbours, SearchRequest
from vizinho.catalog.settings import voting_of
from vizinho.encoding.spellings import caseless, ranks_of
from vizinho.learn import Calibration, Novelty, Sample
from vizinho.learn.hold_out import HoldOut
from vizinho.learn.splits import evenly_by_class
from vizinho.predict import Voters, Voting
from vizinho.search import split_keys
from vizinho.vocabulary import Split

# Callers choose k, the weighting and the filter freely, so those that are kept need a bound.
CALIBRATIONS_KEPT = 16

OpenRows = Callable[[], AbstractContextManager[ChunkReader]]


class TargetView:
    """The `Dataset` that `learn` works on. It holds no snapshot, so that old ones go at once."""

    def __init__(
        self, version: Version, target: Target, shards: Shard | Cluster, stored: OpenRows
    ) -> None:
        manifest, model = version
        self._model, self._settings = model, manifest.settings
        self._shards, self._stored = shards, stored
        self.rows, self.metric = manifest.rows, manifest.metric
        self.encoder, self.tuning = model.encoder, model.tuning
        self.column, self.target, self.labels = target, target.name, target.decode
        self.voting = voting_of(manifest.settings, target.task, manifest.rows)
        self.group, self.time, self._asked = model.table.group, model.table.time, Filter()
        self.missing = manifest.missing
        self._is_stratified = False
        self._calibrations = Memo[Calibration](lambda _: CALIBRATIONS_KEPT)
        self._novelties = Memo[Novelty](lambda _: CALIBRATIONS_KEPT)
        self._counted: list[Counter[float]] = []

    def under(self, asked: Filter) -> Self:
        """Return this view, with stored rows judged under a request's filter too."""
        view = copy.copy(self)
        view._asked = asked
        return view

    def ordered_by(self, column: str) -> Self:
        """Return this view as it would be with that column as its `time`."""
        view = copy.copy(self)
        view.time = column
        return view

    def stratified(self) -> Self:
        view = copy.copy(self)
        view._is_stratified = True
        return view

    @property
    def dates(self) -> list[str]:
        return [column.name for column in self._model.table.columns if column.holds == "date"]

    @property
    def split(self) -> Split:
        return "time" if self.time else "group" if self.group else "rows"

    @property
    def class_counts(self) -> Counter[float]:
        # In a list, so that the views made from this one count only once between them.
        if not self._counted:
            self._counted.append(self._shards.value_counts(self.column.key))
        return self._counted[0]

    @property
    def positive(self) -> Any:
        """Of two classes, the code of the one that matters. Otherwise None."""
        counts, named = self.class_counts, self._settings.positive
        if len(counts) != 2:
            return None
        if named is not None and (code := self.column.code_of(named)) in counts:
            return code
        # Between classes of one size, the later label: true, 1 or yes.
        codes = sorted(counts, key=lambda code: self.labels(np.array([code])), reverse=True)
        return min(codes, key=counts.__getitem__)

    @cached_property
    def longest_label(self) -> int:
        """In bytes of JSON; 0 for a target of numbers."""
        return max(map(len, map(orjson.dumps, self.column.labels)), default=0)

    def voters(self, found: Neighbours) -> Voters:
        """Give the rows that a search found their targets and weights."""
        distances, positions, columns, offsets = found
        targets, weights, keys = columns[self.column.key], columns.get(ROW_WEIGHT), None
        if offsets is not None and (entries := len(self.encoder.sparse_columns)):
            offsets, keys = split_keys(offsets, entries)
        return Voters(distances, positions, targets, weights, offsets, keys, self._balance(targets))

    def find_judges(self, rows: Sample, k: int, *, offsets: bool = False) -> Voters:
        stop_if_abandoned()
        vectors, columns = self._model.project(rows.encoded), tuple(self._model.vote_columns)
        own = {} if rows.own is None else self._filter.own_values_of(rows.own)
        request = SearchRequest(vectors, k + 1, columns, self._filter, offsets, own)
        found = self._shards.search(request).without(rows.positions, min(k, max(1, self.rows - 1)))
        found.distances[found.counts < self._asked.min_k] = np.inf
        return self.voters(found)

    def sample(self, limit: int, among: HoldOut | None = None) -> Sample:
        where = self._asked.where
        passing = None if where is None else self._shards.positions(where)
        if self._is_stratified and self.rows > limit:
            positions, targets, _ = self.stored_targets()
            passes = slice(None) if passing is None else np.isin(positions, passing)
            return self.rows_at(positions[passes][evenly_by_class(targets[passes], limit)], among)
        if passing is not None:
            return self.rows_at(np.random.default_rng(0).permutation(passing)[:limit], among)
        with self._stored() as stored:
            return self._as_sample(stored.sample(limit), among)

    def stored_targets(self) -> tuple[Ints, Targets, Floats | None]:
        """Read every row's position, target and weight."""
        names = [*self._model.vote_columns.values()]
        with self._stored() as stored:
            rows = pl.concat(stored.frames(names))
        votes = self._model.vote_arrays(rows)
        return rows[POSITION].to_numpy(), votes[self.column.key], votes.get(ROW_WEIGHT)

    def rows_at(self, positions: Ints, among: HoldOut | None = None) -> Sample:
        with self._stored() as stored:
            return self._as_sample([stored.at(np.sort(positions))] if len(positions) else [], among)

    def calibration(self, voting: Voting) -> Calibration:
        return self._calibrations.get(
            (voting, self.time, self._asked), lambda: Calibration(self, voting)
        )

    def novelty(self, k: int) -> Novelty:
        return self._novelties.get((k, self.time, self._asked), lambda: Novelty(self, k))

    @property
    def _filter(self) -> Filter:
        """`group` and `time` are a `match`. A request's own rule for their column goes first."""
        asked, match = self._asked, []
        if self.group and self.group not in asked.columns:
            match.append(Match(self.group, "ne", equality="caseless"))
        if self.time and not _rules_out_earlier(asked, self.time):
            match.append(Match(self.time, "lt"))
        return asked._replace(match=narrowest_first([*asked.match, *match]))

    def _as_sample(self, frames: Iterable[pl.DataFrame], among: HoldOut | None) -> Sample:
        rows = pl.concat([no_rows(self._model.table), *frames])
        if among:
            rows = rows.filter(among.holds(rows[ID].to_numpy(), rows))
        votes, own = self._model.vote_arrays(rows), self._filter.columns
        targets = votes[self.column.key]
        return Sample(
            rows[POSITION].to_numpy(writable=True),
            rows[ID].to_numpy(),
            self.encoder.encode(rows),
            targets,
            votes.get(ROW_WEIGHT),
            self._balance(targets),
            ranks_of(caseless(rows[self.group])) if self.group else None,
            ranks_of(rows[self.time]) if self.time else None,
            pl.DataFrame([rows[name] for name in own]) if own else None,
        )

    def _balance(self, targets: Targets) -> Floats | None:
        """Return the weight of each target's class, or None if all classes weigh the same."""
        if not (self._settings.class_weight and self.rows and self.column.task == "classification"):
            return None
        classes, class_weights = self._class_weights
        # Padding may hold a class that has no rows left.
        return class_weights.take(np.searchsorted(classes, targets), mode="clip")

    @cached_property
    def _class_weights(self) -> tuple[Targets, Floats]:
        classes, counts = zip(*sorted(self.class_counts.items()), strict=True)
        return np.array(classes), self.rows / (len(classes) * np.array(counts))


def _rules_out_earlier(asked: Filter, time: str) -> bool:
    return any(one.column == time and one.operator in ("eq", "gt", "gte") for one in asked.match)
