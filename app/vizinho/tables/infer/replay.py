"""Spare an upload work: parse bare numbers as such, and keep what the survey has already read."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import polars as pl

from vizinho.formats import LINE, Source
from vizinho.tables.infer.survey import Survey
from vizinho.tables.schema import Schema


class Replay:
    """Batches whose plain number columns are parsed, kept while they fit in `room` bytes."""

    def __init__(self, source: Source, room: int) -> None:
        self._source, self._room = source, room
        self._from_file = source.batches
        self._batches: deque[pl.DataFrame] = deque()
        self._parsed: set[str] = set()

    def first_pass(self, surveys: list[Survey]) -> Iterator[pl.DataFrame]:
        """Start a pass in which the columns of these surveys may come as numbers."""
        if shortcut := self._source.shortcut:
            head = shortcut.head()
            types = {
                survey.name: dtype
                for survey in surveys
                if (dtype := survey.bare_type(head[survey.name].alias(""), head[LINE]))
            }
            self._parsed.update(types)
            self._from_file = partial(shortcut.batches, types)
        return self._from_file()

    def keep(self, batch: pl.DataFrame, parsed: dict[str, pl.Series]) -> None:
        """Keep a batch, with the `parsed` columns in place of their text."""
        if self._room > 0 and batch.height:
            self._batches.append(pl.DataFrame(batch.to_dict() | parsed))
            self._parsed.update(parsed)
            # Polars leaves out the 16 bytes that each text cell takes besides its letters.
            texts = batch.height * (batch.width - len(parsed))
            self._room -= int(self._batches[-1].estimated_size()) + 16 * texts
        if self._room <= 0:
            self._batches.clear()

    def hand_over(self, schema: Schema) -> None:
        """Serve the source's next pass, if the parsed columns did turn out to be numbers."""
        if any(schema.by_name[name].holds != "number" for name in self._parsed):
            return
        as_written = self._source.batches

        def next_pass() -> Iterator[pl.DataFrame]:
            self._source.batches = as_written
            if not self._batches:
                yield from self._from_file()
            while self._batches:
                yield self._batches.popleft()

        self._source.batches = next_pass
