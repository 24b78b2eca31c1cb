"""Spare an upload its second parse, by keeping what the survey has already read."""

from collections import deque
from collections.abc import Iterator

import polars as pl

from vizinho.formats import Source
from vizinho.tables.schema import Schema


class Replay:
    """Batches whose plain number columns are parsed, kept while they fit in `room` bytes."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._batches: deque[pl.DataFrame] = deque()
        self._parsed: set[str] = set()

    def keep(self, batch: pl.DataFrame, parsed: dict[str, pl.Series]) -> None:
        """Keep a batch, with the `parsed` columns in place of their text."""
        if self._room > 0 and batch.height:
            self._batches.append(pl.DataFrame([parsed.get(cells.name, cells) for cells in batch]))
            self._parsed.update(parsed)
            # Polars leaves out the 16 bytes that each text cell takes besides its letters.
            texts = batch.height * (batch.width - len(parsed))
            self._room -= int(self._batches[-1].estimated_size()) + 16 * texts
        if self._room <= 0:
            self._batches.clear()

    def hand_over(self, source: Source, schema: Schema) -> None:
        """Serve the source's next pass from memory, if the parsed columns did turn out numbers."""
        if not self._batches or any(schema.by_name[n].holds != "number" for n in self._parsed):
            return
        from_file = source.batches

        def from_memory() -> Iterator[pl.DataFrame]:
            source.batches = from_file
            while self._batches:
                yield self._batches.popleft()

        source.batches = from_memory
