"""`/neighbors`: the rows nearest to some instances or stored rows, with no vote."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import orjson

from vizinho.arrays import Ints
from vizinho.catalog import Snapshot
from vizinho.catalog.chunk_reader import ID
from vizinho.catalog.neighbours import Neighbours, SearchRequest
from vizinho.catalog.row_lookup import positions_of
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.models.predictions import NeighborsRequest
from vizinho.query.answer_size import neighbour_bytes
from vizinho.query.json_body import joined_lists, written
from vizinho.query.neighbour_list import neighbour_lists
from vizinho.query.search_plan import SearchPlan
from vizinho.settings import Settings


class NeighboursPlan(SearchPlan):
    def __init__(self, snapshot: Snapshot, asked: NeighborsRequest, limits: Settings) -> None:
        # The default is lowered for a table so small that a row has fewer others.
        others = max(1, snapshot.rows - bool(asked.ids))
        super().__init__(snapshot, asked, asked.k or min(snapshot.default_k, others), limits)
        self._asked, self._target = asked, next(iter(snapshot.targets.values()), None)
        self._shown = None if asked.columns is None else self.find_columns(asked.columns, "columns")
        self._looked_up = (ID, *(self._shown or ()))
        self.reach = self.k + bool(asked.ids)
        self.columns = (*self._looked_up, *snapshot.vote_columns)

    @cached_property
    def instance_bytes(self) -> int:
        label = self._target.longest_label if self._target else 0
        return self.k * (neighbour_bytes(self.snapshot, self._looked_up) + label)

    def render(self) -> bytes:
        """Return a `NeighborsResponse`, written without building the model."""
        notes: list[str] = []
        if instances := self._asked.instances:
            request, notes = self.read_instances(instances)
            slices = self.searched(request)
        else:
            slices = self._around_stored_rows([str(row_id) for row_id in self._asked.ids or ()])
        [lists] = joined_lists(self, ([self._listed(found)] for found in slices))
        return written(self, {"version": self.snapshot.manifest.version, "neighbors": lists}, notes)

    def _around_stored_rows(self, ids: list[str]) -> Iterator[Neighbours]:
        self.check_instances(len(ids))
        positions, done = positions_of(self.snapshot, ids, self._asked.by), 0
        if len(positions) > len(ids):
            raise InvalidInputError(
                f"The {len(ids):,} ids name {len(positions):,} rows, since values of the column "
                "`id` repeat, and each id gets one list. Give row numbers, with `by` as `row`.",
                json_pointer("ids"),
            )
        for found in self.searched(self._request_for(positions)):
            own = positions[done : done + len(found.distances)]
            done += len(own)
            yield found.without(own, self.k)

    def _request_for(self, positions: Ints) -> SearchRequest:
        snapshot = self.snapshot
        with snapshot.stored() as stored:
            rows = stored.at(positions)
        vectors = snapshot.model.project(snapshot.encoder.encode(rows))
        return self.request(vectors, self.filter.own_values_of(rows))

    def _listed(self, found: Neighbours) -> list[orjson.Fragment]:
        is_listed = found.distances < np.inf
        if (enough := self.with_enough_rows(found)) is not None:
            is_listed &= enough[:, None]
        return neighbour_lists(found, is_listed, self._target, None, self._shown)
