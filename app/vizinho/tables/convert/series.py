"""Whole columns of cells, typed at once.

Polars takes only the cells whose meaning is plain; all others go to the cell reader.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Ints, Mask
from vizinho.cells.dates import quick_dates
from vizinho.cells.durations import typed_seconds
from vizinho.cells.numbers import FEW_CELLS
from vizinho.tables.convert.cell_error import CellError, StrayCellError
from vizinho.tables.convert.cell_reader import CellReader, Stray, trim
from vizinho.vocabulary import EXACT_UP_TO

# Python goes through about this many cells in the time that Polars takes to start a query.
_MANY_CELLS = 2000


def is_number_list(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()


def simplified(cells: pl.Series) -> pl.Series:
    """Return a column with text as String, NaN as null and times in UTC, and with no name."""
    # Polars looks a series up by its name, and would take one like ^a$ for a pattern.
    cells, dtype = cells.alias(""), cells.dtype
    if dtype.is_float():
        return cells.fill_nan(None) if math.isnan(cells.sum()) else cells
    if dtype == pl.String or dtype.is_integer() or dtype.is_nested():
        return cells
    if dtype in (pl.Date, pl.Datetime):
        # Python has no dates outside these years, and Polars panics when asked for one.
        cells = cells.cast(pl.Datetime("us"), strict=False)
        return cells if cells.dt.year().is_between(1, 9999).all() else cells.cast(pl.String)
    return cells.cast(pl.String) if dtype in (pl.Categorical, pl.Enum, pl.Null) else cells


def bounds(numbers: pl.Series) -> tuple[float, float]:
    """Return the least and the greatest of a simplified column of numbers."""
    low, high = numbers.min(), numbers.max()
    return (math.inf, -math.inf) if low is None else (float(low), float(high))  # type: ignore[arg-type]


def _picked(cells: pl.Series, which: Mask | None) -> tuple[Ints, list[Any]]:
    rows = np.arange(len(cells)) if which is None else np.flatnonzero(which)
    return rows, (cells if len(rows) == len(cells) else cells.gather(rows)).to_list()


def _first_rows(values: list[Any], rows: Ints) -> dict[Any, int]:
    return dict(zip(reversed(values), rows[::-1].tolist(), strict=True))


def distinct(cells: pl.Series, which: Mask) -> Iterator[tuple[str, int, int]]:
    """Yield each distinct text among the chosen cells, trimmed, with its count and first row."""
    if (chosen := np.count_nonzero(which)) <= cells.null_count():
        return
    found: Iterable[tuple[str | None, int, int]]
    if chosen > _MANY_CELLS:
        numbered = cells.to_frame("text").with_row_index().filter(pl.Series(which))
        groups = numbered.group_by("text", maintain_order=True)
        found = groups.agg(pl.len(), pl.first("index")).rows()
    else:
        rows, texts = _picked(cells, which)
        first = _first_rows(texts, rows)
        found = ((text, count, first[text]) for text, count in Counter(texts).items())
    yield from ((trim(text), count, row) for text, count, row in found if text is not None)


def read_series(cells: pl.Series, reader: CellReader) -> pl.Series:
    """Return simplified cells as they are stored. A CellError carries the row at fault."""
    column, dtype = reader.column, cells.dtype
    if column.holds == "number" and (dtype.is_numeric() or dtype == pl.String):
        return _numbers(cells, reader)
    is_time = column.holds == "number" and dtype in (pl.Time, pl.Duration)
    if is_time and (factor := reader.numbers.per_second()):
        return _numbers(typed_seconds(cells) * factor, reader)
    if column.holds == "vector":
        return _vectors(cells, reader)
    if len(cells) > FEW_CELLS and (quick := _quick(cells, reader)) is not None:
        if quick.null_count() > cells.null_count():
            unread = quick.is_null().to_numpy()
            others = pl.Series(_read_each(cells, reader, unread), dtype=column.dtype)
            quick = quick.clone().scatter(np.flatnonzero(unread), others)
        return quick
    if len(cells) > _MANY_CELLS and dtype == column.dtype == pl.String:
        return _words(cells, reader)
    return pl.Series(_read_each(cells, reader), dtype=column.dtype)


def _words(cells: pl.Series, reader: CellReader) -> pl.Series:
    """Read each distinct text once. Mostly none changes."""
    is_first = cells.is_first_distinct()
    read = pl.Series(_read_each(cells, reader, is_first.to_numpy()), dtype=pl.String)
    texts = cells.filter(is_first)
    if not (is_changed := texts.ne_missing(read)).any():
        return cells
    return cells.replace(texts.filter(is_changed), read.filter(is_changed))


def _read_each(cells: pl.Series, reader: CellReader, which: Mask | None = None) -> list[Any]:
    rows, values = _picked(cells, which)
    nested = cells.dtype.is_nested()
    results, problems = [], {}
    for value in (keys := values if nested else dict.fromkeys(values)):
        try:
            results.append(reader.read(value))
        except CellError as error:
            if nested or reader.strays is None or not isinstance(error, StrayCellError):
                error.row = int(rows[len(results) if nested else values.index(value)])
                raise
            problems[value] = str(error)
            results.append(None)
    if problems and reader.strays is not None:
        first, counts = _first_rows(values, rows), Counter(values)
        reader.strays += [Stray(one, why, first[one], counts[one]) for one, why in problems.items()]
    if len(results) == len(values):
        return results
    return list(map(dict(zip(keys, results, strict=True)).__getitem__, values))


def _quick(cells: pl.Series, reader: CellReader) -> pl.Series | None:
    holds, dtype = reader.column.holds, cells.dtype
    if holds == "date" and dtype == pl.Datetime:
        return cells
    if reader.missing.any_own:
        return None
    if holds == "date" and dtype == pl.String and "%Y-%d" not in (reader.date_format or ""):
        return quick_dates(cells)
    if holds == "integer" and (dtype == pl.String or dtype.is_integer()):
        integers = cells.cast(pl.Int64, strict=False)
        if dtype != pl.String or (integers.cast(pl.String) == cells).all():
            return integers
    return None


def _numbers(cells: pl.Series, reader: CellReader) -> pl.Series:
    # Larger numbers are read singly, to be refused.
    limit = min(reader.max_number, EXACT_UP_TO - 1) if reader.keeps_digits else reader.max_number
    if isinstance(dtype := cells.dtype, pl.String):
        values = reader.numbers.quick(reader.missing.blanked_cells(cells))
    else:
        floats = cells if isinstance(dtype, pl.Float64) else cells.cast(pl.Float64)
        low, high = bounds(floats)
        if max(-low, high) <= limit and not reader.missing.numbers:
            return floats
        values = floats.to_numpy()
    unread = ~(np.abs(values) <= limit)
    if np.count_nonzero(unread) > cells.null_count():
        values = values.copy()
        values[unread] = np.array(_read_each(cells, reader, unread), np.float64)
    return pl.Series(reader.missing.blanked(values), nan_to_null=True)


def _vectors(cells: pl.Series, reader: CellReader) -> pl.Series:
    dtype, size = reader.column.dtype, reader.column.size
    if is_number_list(cells.dtype):
        if cells.dtype != dtype:
            cells = cells.cast(pl.List(pl.Float64))
            cells = cells.list.to_array(size) if (cells.list.len() == size).all() else cells
        if cells.dtype == dtype:
            values = reader.missing.blanked(cells.to_numpy())
            if max(-values.min(initial=0), values.max(initial=0)) <= reader.max_number:
                return cells
            if not cells.has_nulls() and not (np.abs(values) > reader.max_number).any():
                return pl.Series(values.ravel(), nan_to_null=True).reshape(values.shape)
        cells = cells.cast(pl.List(pl.Float64)).list.eval(pl.element().fill_nan(None))
    items = _read_each(cells, reader)
    if all(item is not None for item in items):
        values = np.array(items, np.float64).reshape(len(items), size)
        if not np.isnan(values).any():
            return pl.Series(values)
    return pl.Series(items, dtype=pl.List(pl.Float64)).list.to_array(size)
