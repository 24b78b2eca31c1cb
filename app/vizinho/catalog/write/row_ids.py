"""Which row is which: ids for the rows of an upload or an append."""

from collections.abc import Callable

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.catalog.chunk_reader import ID, POSITION
from vizinho.catalog.manifest import Manifest
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source, match_column
from vizinho.tables import Schema

# Leaves room to go on counting after any row number that a caller chose.
MAX_ROW_NUMBER = 2**53


class RowIdAssigner:
    """Gives incoming rows their positions and ids, and finds the stored rows that they replace."""

    def __init__(self, manifest: Manifest, table: Schema, source: Source) -> None:
        self._manifest = manifest
        self._table = table
        self._unit = source.unit
        self._next_id = manifest.next_id
        self._given: list[pl.DataFrame] = []
        numbered = table.id is None and match_column("id", table.names) is None
        self.number_column = match_column("id", source.columns) if numbered else None
        """Where an append names rows of a dataset that has no id column."""
        if self.number_column not in (None, "id"):
            # Spelled otherwise, it more likely holds another system's ids than our row numbers.
            raise InvalidInputError(
                f"The dataset has no column '{self.number_column}'. Remove it to add these rows "
                "as new ones, or name it `id` if it holds the numbers of the rows to replace."
            )

    def assign(self, rows: pl.DataFrame) -> pl.DataFrame:
        manifest, count = self._manifest, len(rows)
        if self._table.id:
            ids = rows[self._table.id].alias(ID)
        elif self.number_column:
            ids = self._row_numbers(rows.drop_in_place(self.number_column), rows[LINE])
            manifest.next_id = max(manifest.next_id, int(ids.to_numpy().max()) + 1)
        else:
            ids = pl.int_range(manifest.next_id, manifest.next_id + count, eager=True)
            manifest.next_id += count
        if self._table.id or self.number_column:
            self._given.append(pl.DataFrame({ID: ids, LINE: rows[LINE]}))
        first, manifest.next_position = manifest.next_position, manifest.next_position + count
        positions = pl.int_range(first, first + count, eager=True)
        return rows.hstack([positions.alias(POSITION), ids.alias(ID)])

    def replaced(self, locate: Callable[[pl.Series], pl.DataFrame] | None) -> Ints:
        """Check the ids that came with the rows, and return the positions that had them."""
        if not self._given:
            return np.empty(0, np.int64)
        given = pl.concat(self._given)
        if len(repeats := given.filter(~pl.col(ID).is_first_distinct())):
            row_id, line = repeats.row(0)
            first = given.filter(pl.col(ID) == row_id)[LINE][0]
            raise InvalidInputError(
                f"Id {row_id!r} is on {self._unit}s {first} and {line}. Give each row its own id."
            )
        if locate is None:
            return np.empty(0, np.int64)
        known = locate(given[ID])
        if self.number_column:
            new = given.join(known, on=ID, how="anti")
            if len(reused := new.filter(pl.col(ID) < self._next_id)):
                row_id, line = reused.row(0)
                raise InvalidInputError(
                    f"No row has id {row_id} ({self._unit} {line}), and a row number is never "
                    f"reused. New rows take ids from {self._next_id} on, or none."
                )
        return known[POSITION].to_numpy()

    def _row_numbers(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        is_plain = cells.dtype.is_numeric() or cells.dtype == pl.String
        written = cells.cast(pl.String) if is_plain else pl.Series([""] * len(cells))
        # A spreadsheet or a data frame may have written 7 as 7.0.
        digits = written.alias(ID).str.strip_chars().str.strip_suffix(".0")
        numbers = digits.str.to_integer(strict=False)
        if len(bad := (~numbers.is_between(0, MAX_ROW_NUMBER)).fill_null(True).arg_true()):
            raise InvalidInputError(
                f"This dataset's rows are numbered from 0, and the id on {self._unit} "
                f"{lines[bad[0]]} is no row number. To use your own ids, upload with `id`."
            )
        return numbers
