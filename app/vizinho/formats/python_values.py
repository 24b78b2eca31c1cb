"""Columns of Python values, from JSON or a sheet, as Polars columns of one dtype each."""

import datetime as dt
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl

_VECTOR = pl.List(pl.Float64)
_DTYPES: dict[frozenset[type], pl.DataType] = {
    frozenset(): pl.Null(),
    frozenset({str}): pl.String(),
    frozenset({bool}): pl.Boolean(),
    frozenset({int}): pl.Int64(),
    frozenset({float}): pl.Float64(),
    frozenset({int, float}): pl.Float64(),
    frozenset({dt.date}): pl.Date(),
    frozenset({dt.datetime}): pl.Datetime("us"),
    frozenset({dt.time}): pl.Time(),
    frozenset({dt.timedelta}): pl.Duration("us"),
    frozenset({dt.time, dt.timedelta}): pl.Duration("us"),
    frozenset({dt.date, dt.datetime}): pl.Datetime("us"),
}


def to_column(name: str, values: Sequence[Any]) -> pl.Series:
    """Keep the values' own type; mixed ones, and integers past 64 bits, become text."""
    types = frozenset(map(type, values)) - {type(None)}
    dtype = _DTYPES.get(types)
    if types == {list} and {*map(type, chain(*filter(None, values)))} <= {int, float, type(None)}:
        dtype = _VECTOR
    if types == {dt.date, dt.datetime}:
        values = [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values]
    if types == {dt.time, dt.timedelta}:
        values = [_since_midnight(v) if type(v) is dt.time else v for v in values]
    if dtype is not None:
        with suppress(OverflowError, TypeError):
            return pl.Series(name, values, dtype=dtype)
    return pl.Series(name, [None if v is None else as_written(v) for v in values], dtype=pl.String)


def as_written(value: object) -> str:
    """Spell a value as a text file would, keeping the difference between 7 and 7.0."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dt.timedelta):
        hours, rest = divmod(abs(value), dt.timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours:02}:{str(rest).partition(':')[2]}"
    return str(value)


def _since_midnight(time: dt.time) -> dt.timedelta:
    return dt.datetime.combine(dt.date.min, time) - dt.datetime.min


def join_columns(name: str, pieces: list[pl.Series]) -> pl.Series:
    """Join the pieces of a column, each typed by itself, under one dtype."""
    if len(pieces) == 1 and pieces[0].dtype != pl.Null:
        return pieces[0].alias(name)
    dtypes = {piece.dtype for piece in pieces} - {pl.Null()}
    if dtypes == {pl.Int64(), pl.Float64()}:
        dtypes = {pl.Float64()}
    if len(dtypes) > 1:
        return to_column(name, [value for piece in pieces for value in piece.to_list()])
    dtype = dtypes.pop() if dtypes else pl.String()
    return pl.concat([piece.cast(dtype) for piece in pieces]).alias(name)
