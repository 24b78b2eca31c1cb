"""An upload takes two passes, to profile and to store. This spares the second most parsing."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import polars as pl

from vizinho.cancellation import stop_if_abandoned
from vizinho.formats import Source
from vizinho.tables.column import Column
from vizinho.tables.infer.profile import Profile
from vizinho.tables.schema import Schema
from vizinho.working_memory import claim_memory

# Arrow's string view, which `estimated_size` leaves out.
_TEXT_CELL_BYTES = 16


class ParseCache:
    """Batches whose plain number columns are parsed, kept while they fit in `room` bytes."""

    def __init__(self, source: Source, room: int) -> None:
        self._source, self._room, self._nbytes = source, room, 0
        self._from_file = source.batches
        self._batches: deque[pl.DataFrame] = deque()
        self._parsed: set[str] = set()

    def first_pass(self, profiles: list[Profile]) -> Iterator[pl.DataFrame]:
        """Start a pass in which the columns of these profiles may come as numbers."""
        if numeric_pass := self._source.numeric_pass:
            head = numeric_pass.head()
            types = {
                profile.name: dtype
                for profile in profiles
                if (dtype := profile.plain_dtype(head[profile.name].alias("")))
            }
            self._parsed.update(types)
            self._from_file = partial(numeric_pass.batches, types)
        return self._from_file()

    def keep(self, batch: pl.DataFrame, parsed: dict[str, pl.Series]) -> None:
        """Keep a batch, with the `parsed` columns in place of their text."""
        stop_if_abandoned()
        if self._nbytes < self._room and batch.height:
            self._batches.append(pl.DataFrame(batch.to_dict() | parsed))
            self._parsed.update(parsed)
            texts = batch.height * (batch.width - len(parsed))
            self._nbytes += int(self._batches[-1].estimated_size()) + _TEXT_CELL_BYTES * texts
            claim_memory(self._nbytes)
        if self._nbytes >= self._room:
            self._batches.clear()

    def second_pass(self, schema: Schema, profiles: dict[str, Profile]) -> Iterator[pl.DataFrame]:
        """Yield the batches again: as text, if a parsed column turned out to be read otherwise."""
        if not all(_is_plain(schema.by_name[name], profiles[name]) for name in self._parsed):
            self._batches.clear()
            yield from self._source.batches()
        elif not self._batches:
            yield from self._from_file()
        while self._batches:
            yield self._batches.popleft()


def _is_plain(column: Column, profile: Profile) -> bool:
    alike = all(marks.decimal == column.decimal for marks in profile.numbers.marks.first)
    return column.holds == "number" and profile.numbers.is_stored_as_read and alike
