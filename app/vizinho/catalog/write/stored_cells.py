"""A dataset's stored rows, as cells that can be read again."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

import numpy as np
import polars as pl

from vizinho.catalog.chunk_reader import ID, POSITION, ChunkReader
from vizinho.cells.missing import Missing
from vizinho.formats import LINE, Source
from vizinho.formats.dialect import Dialect
from vizinho.tables import Column, Schema
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.tables.convert.series import read_series
from vizinho.tables.written import WRITTEN, cells_as_written


class StoredCells:
    """Looks over the rows once, for where text was kept and where some markers occur."""

    def __init__(
        self, stored: ChunkReader, table: Schema, names: Collection[str], markers: Collection[str]
    ) -> None:
        self.stored, self._table = stored, table
        self.with_text: set[str] = set()
        self.marked: set[str] = set()
        """The columns in which one of the markers occurs."""
        self.former = {name: was for name in names if (was := table.by_name[name].read_as)}
        """Of the named columns, the categories whose values all still fit what they were."""
        for rows in map(stored.frame_with_text, stored.chunks()):
            kept = (name for name in rows.columns if name.startswith(WRITTEN))
            self.with_text.update(name.removeprefix(WRITTEN) for name in kept)
            self.former = {
                name: was
                for name, was in self.former.items()
                if _as_former(rows[name], was) is not None
            }
            for column in table.stored if markers else ():
                if column.name not in self.marked and _has_marker(rows, column, markers):
                    self.marked.add(column.name)

    def column(self, name: str) -> Column:
        """Return the column whose values `source` gives under this name."""
        return self.former.get(name) or self._table.by_name[name]

    def source(
        self, names: list[str], as_text: Collection[str], missing: list[str], delimiter: str | None
    ) -> Source:
        """Return these columns and the positions: some as written, the others as their values."""

        def cells(rows: pl.DataFrame, name: str) -> pl.Series | None:
            column = self._table.by_name[name]
            if name in as_text:
                return cells_as_written(rows, name, column.decimal)
            if name in self.former:
                return _as_former(rows[name], self.former[name])
            if name in self.marked and column.holds != "vector":
                return rows[name].alias("").set(_is_marker(rows, column, missing), None)
            return rows[name]

        def batches() -> Iterator[pl.DataFrame]:
            for rows in map(self.stored.frame_with_text, self.stored.chunks()):
                places: Mapping[str, pl.Series] = {POSITION: rows[POSITION], LINE: rows[ID]}
                yield pl.DataFrame({**{name: cells(rows, name) for name in names}, **places})

        return Source(names, Dialect("csv", delimiter), batches, "row id", typed=False)


def _as_former(cells: pl.Series, former: Column) -> pl.Series | None:
    """Return categories as the values that they spell, if all do."""
    plain = Column(name=former.name, kind="ignored", holds=former.holds, size=former.size)
    with suppress(CellError):
        return read_series(cells.alias(""), CellReader(plain, Missing(), np.inf))
    return None


def _is_marker(rows: pl.DataFrame, column: Column, markers: Collection[str]) -> pl.Series:
    text = cells_as_written(rows, column.name, column.decimal).str.strip_chars()
    return text.is_in([marker.strip() for marker in markers]).fill_null(False)


def _has_marker(rows: pl.DataFrame, column: Column, markers: Collection[str]) -> bool:
    numbers, values = Missing(markers).numbers, rows[column.name]
    if numbers and (column.dtype.is_numeric() or column.holds == "vector"):
        if np.isin(values.to_numpy(), list(numbers)).any():
            return True
        if WRITTEN + column.name not in rows.columns:
            return False
    if column.holds == "vector":
        return False
    if numbers and column.holds not in ("date", "boolean"):
        # A number counts by value, so -200 may have blanked -200,0.
        text = cells_as_written(rows, column.name, column.decimal).str.strip_chars()
        if text.str.replace(",", ".").cast(pl.Float64, strict=False).is_in(list(numbers)).any():
            return True
    return _is_marker(rows, column, markers).any()
