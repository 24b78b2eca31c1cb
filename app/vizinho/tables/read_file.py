"""Read a file's rows by a schema: an upload, an append, or a file to score."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from vizinho.cells.dates import AMBIGUOUS_DATE
from vizinho.cells.missing import Missing
from vizinho.cells.numbers import DecimalMark, Notation, ambiguous_number
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source
from vizinho.formats.names import SHOWN, listed, quoted
from vizinho.models.options import FileOptions
from vizinho.tables.column import STAND_IN, Column
from vizinho.tables.column_matcher import CellsByName, ColumnMatcher
from vizinho.tables.convert.cell_reader import CellError, CellReader
from vizinho.tables.convert.decimal_mark import (
    DecimalDetector,
    default_decimal,
    file_decimal,
    stated_decimal,
)
from vizinho.tables.convert.series import distinct, read_series
from vizinho.tables.evidence import cell_refusal
from vizinho.tables.infer.column_types import ASK_DATE_FORMAT, ASK_DECIMAL
from vizinho.tables.infer.profile import Profile
from vizinho.tables.schema import Schema
from vizinho.vocabulary import MAX_NUMBER


def read_rows(
    source: Source,
    schema: Schema,
    options: FileOptions,
    notes: list[str],
    *,
    max_number: float = MAX_NUMBER,
    skip: Collection[str] = (),
    batches: Iterable[pl.DataFrame] | None = None,
) -> Iterator[pl.DataFrame]:
    """Yield batches in `schema.dtypes()`, then the columns in `skip` as they came, then LINE.

    `batches` are those from `infer_schema`, which spare a new pass over the source.
    """
    matcher = ColumnMatcher(source, schema, scoring=False, skip=skip)
    reader = _FileReader(matcher, options, max_number)
    passed = [name for name in source.columns if name in skip]
    kept, left_out = 0, 0
    lines: list[int] = []
    for batch, cells in matcher.batches(batches):
        target = reader.read(schema.by_name[schema.target], cells)
        if target.has_nulls():
            has_target = target.is_not_null()
            left_out += target.null_count()
            lines += cells[LINE].filter(~has_target).head(SHOWN - len(lines)).to_list()
            cells = {name: series.filter(has_target) for name, series in cells.items()}
            batch, target = batch.filter(has_target), target.drop_nulls()
        typed = {
            column.name: target if column.name == schema.target else reader.read(column, cells)
            for column in schema.stored
        }
        reader.check_roles(typed, cells[LINE])
        kept += len(target)
        if len(target):
            yield pl.DataFrame(typed | {name: batch[name] for name in (*passed, LINE)})
    if not kept:
        raise InvalidInputError(f"No row has a value for the target {quoted(schema.target)}.")
    if left_out:
        rows, were, plural = ("row has", "was", "") if left_out == 1 else ("rows have", "were", "s")
        where = f"{source.unit}{plural} {listed(lines, left_out)}"
        notes.append(f"{left_out:,} {rows} no {schema.target} and {were} left out ({where})")


def read_features(
    source: Source, schema: Schema, options: FileOptions, *, max_number: float = MAX_NUMBER
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Yield each batch as it came, and its typed feature columns with LINE.

    A matrix of all the features stays one column, which the encoder takes in their place.
    From the first batch on, the source's dialect has the decimal mark that the file uses.
    """
    matcher = ColumnMatcher(source, schema, scoring=True)
    reader = _FileReader(matcher, options, max_number)
    for batch, cells in matcher.batches():
        typed = {column.name: reader.read(column, cells) for column in matcher.columns}
        if source.dialect.delimiter:
            source.dialect = replace(source.dialect, decimal=reader.decimal)
        yield batch, pl.DataFrame(typed | {LINE: cells[LINE]})


class _FileReader:
    """Types one file's cells. A file need not write numbers and dates as the upload did."""

    def __init__(self, matcher: ColumnMatcher, options: FileOptions, max_number: float) -> None:
        self._unit, self._delimiter = matcher.source.unit, matcher.source.dialect.delimiter
        self._schema, self._options, self._matcher = matcher.schema, options, matcher
        self._missing = Missing(self._schema.missing)
        self._readers = {
            column.name: CellReader(column, self._missing, max_number)
            for column in (*matcher.columns, *matcher.spread)
        }
        for reader in self._readers.values():
            reader.escaped = self._delimiter is not None
            reader.date_format = options.date_format or reader.date_format

    @property
    def decimal(self) -> DecimalMark:
        """The decimal mark of the cells read so far. With semicolons, by default the upload's."""
        shown = file_decimal(one.notation.decimal for one in self._readers.values() if one.notation)
        usual = self._schema.decimal if self._delimiter == ";" else "."
        return stated_decimal(self._options) or shown or usual

    def read(self, column: Column, cells: CellsByName) -> pl.Series:
        """Return one column of a batch as it is stored."""
        lines = cells[LINE]
        if column.name not in cells:
            if column.kind == "vector":
                spread = enumerate(self._matcher.spread)
                parts = pl.DataFrame({str(at): self.read(part, cells) for at, part in spread})
                return parts.select(pl.concat_arr(pl.all()).alias("")).to_series()
            return pl.Series(dtype=column.dtype).clear(len(lines))
        series, reader = cells[column.name], self._readers[column.name]
        if column.holds in ("number", "integer") and series.dtype == pl.String:
            reader.notation = reader.notation or self._notation(column, series, lines)
        try:
            return read_series(series, reader)
        except CellError as error:
            if AMBIGUOUS_DATE not in str(error):
                raise self._refusal(column.name, lines[error.row], f"{error}.") from None
            reader.date_format = self._profiles[column.name].order.date_format
            if reader.date_format is None:
                problem = f"{quoted(series[error.row])} {AMBIGUOUS_DATE}. {ASK_DATE_FORMAT}"
                raise self._refusal(column.name, lines[error.row], problem) from None
            return self.read(column, cells)

    def _notation(self, column: Column, cells: pl.Series, lines: pl.Series) -> Notation | None:
        """Return the column's notation in this file; None while no cell has depended on it."""
        seen = DecimalDetector(self._options.thousands)
        if not seen.observe_head(cells, lines):
            for text, _, row in distinct(cells, np.isnan(seen.read_in_bulk(cells, lines))):
                seen.observe(text, lines[row])
                if seen.proven:
                    break
        decimal = seen.proven
        if not decimal and seen.ambiguous:
            line, text = seen.ambiguous
            decimal = (
                self._profiles[column.name].decimals.proven
                or stated_decimal(self._options)
                or self._file_decimal
                or default_decimal(text, column, self._delimiter)
            )
            if decimal is None:
                problem = f"{quoted(text)} {ambiguous_number(text)}. {ASK_DECIMAL}"
                raise self._refusal(column.name, line, problem)
        return Notation(decimal, self._options.thousands) if decimal else None

    @cached_property
    def _file_decimal(self) -> DecimalMark | None:
        return file_decimal(profile.decimals.proven for profile in self._profiles.values())

    @cached_property
    def _profiles(self) -> dict[str, Profile]:
        """A look at the whole file, taken only when some cell cannot be read without it."""
        profiles = {
            name: Profile(name, self._options, self._missing)
            for name, reader in self._readers.items()
            if reader.column.holds in ("number", "integer", "date")
        }
        for _, cells in self._matcher.batches():
            for name in profiles.keys() & cells.keys():
                if not (profiles[name].decimals.proven or profiles[name].order.proofs):
                    profiles[name].add(cells[name], cells[LINE])
        return profiles

    def check_roles(self, typed: CellsByName, lines: pl.Series) -> None:
        """Refuse a row with no id, or with no usable weight."""
        row_id, weight = self._schema.id, self._schema.row_weight
        if row_id and typed[row_id].has_nulls():
            line = lines.filter(typed[row_id].is_null())[0]
            raise self._refusal(row_id, line, "the id is missing. Give every row one.")
        if weight and not (usable := typed[weight].to_numpy() >= 0).all():
            line = lines[int(usable.argmin())]
            raise self._refusal(weight, line, "a row weight must be a number, zero or more.")

    def _refusal(self, name: str, line: int, problem: str) -> InvalidInputError:
        return cell_refusal(self._unit, line, name.removesuffix(STAND_IN), problem)
