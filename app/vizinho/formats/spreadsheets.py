"""Writing the files that a spreadsheet opens, in which text must never turn into a formula."""

import codecs
import datetime as dt
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from vizinho.formats.dialect import Dialect
from vizinho.formats.values import as_text

_FORMULA = r"^(\s*[-+=@＝＋－＠]|[\t\r])"
_CURRENCY = r"([A-Z]{0,2}\p{Sc}\s?)?"
# What begins with a sign and yet computes nothing: a number as people write it, or a dash.
_HARMLESS = (
    rf"^\s*(-*|\+|[-+]?\s?{_CURRENCY}[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?[%\p{{Sc}}]?"
    r"|[-+](?i:inf|infinity|nan))\s*$"
)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d\d?)?")


def write_delimited(frames: Iterator[pl.DataFrame], dialect: Dialect) -> Iterator[bytes]:
    """Yield delimited text, with an apostrophe before any cell that would be a formula."""
    encode = codecs.getincrementalencoder(dialect.encoding)(errors="backslashreplace").encode
    for index, frame in enumerate(frames):
        text = _as_lines(frame, dialect)
        if index == 0:
            cells = [
                pl.Series(name, [_heading(name, dialect)], pl.String) for name in frame.columns
            ]
            header = _as_lines(pl.DataFrame(cells), dialect) if dialect.header else ""
            text = "\ufeff" * dialect.bom + dialect.preamble + header + text
        yield encode(text)


def write_workbook(frames: Iterator[pl.DataFrame], dialect: Dialect, target: Path) -> None:
    """Write a workbook of one sheet, whose text cells are typed as text."""
    # Imported here to keep start-up short: few servers ever write a workbook.
    import xlsxwriter  # type: ignore[import-untyped,unused-ignore]

    options = {"constant_memory": True, "tmpdir": target.parent, "remove_timezone": True}
    with xlsxwriter.Workbook(target, options) as workbook:
        name = re.sub(r"[\[\]:*?/\\]", " ", dialect.sheet or "")[:31].strip("'")
        sheet = workbook.add_worksheet(name or None)
        styles = {
            dt.date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
            dt.datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for row, values in enumerate(_sheet_rows(frames, dialect)):
            for at, value in enumerate(values):
                if isinstance(value, bool):
                    sheet.write_boolean(row, at, value)
                elif isinstance(value, dt.date):
                    sheet.write_datetime(row, at, value, styles[type(value)])
                elif _fits_a_cell(value):
                    sheet.write_number(row, at, value)
                elif value is not None:
                    sheet.write_string(row, at, as_text(value))


def _sheet_rows(frames: Iterator[pl.DataFrame], dialect: Dialect) -> Iterator[list[Any]]:
    for index, frame in enumerate(frames):
        if index == 0 and dialect.header:
            yield [_heading(name, dialect) for name in frame.columns]
        mixed = [at for at, name in enumerate(frame.columns) if name in dialect.mixed]
        for values in map(list, frame.iter_rows()):
            for at in mixed:
                if isinstance(values[at], str) and _PLAIN_NUMBER.fullmatch(values[at]):
                    values[at] = float(values[at])
            yield values


def _fits_a_cell(value: object) -> bool:
    """Whether it is a number that a sheet, which keeps 15 digits, would not change."""
    if isinstance(value, int):
        return abs(value) < 10**15
    return isinstance(value, float) and math.isfinite(value)


def _heading(name: str, dialect: Dialect) -> str | None:
    return dialect.headings.get(name, name) or None


def _as_lines(frame: pl.DataFrame, dialect: Dialect) -> str:
    if frame.is_empty():
        return ""
    # Numbered, because Polars would take a name like ^a$ for a pattern.
    flat = pl.DataFrame({str(at): _flat(column) for at, column in enumerate(frame)})
    text = pl.col(pl.String)
    if any(flat.select(_is_formula(text).any()).rows()[0] if pl.String in flat.dtypes else ()):
        flat = flat.with_columns(
            pl.when(_is_formula(text)).then("'" + text).otherwise(text).name.keep()
        )
    return flat.write_csv(
        include_header=False,
        separator=dialect.delimiter or ",",
        line_terminator=dialect.line_end,
        decimal_comma=dialect.decimal == ",",
        # Between spaces, an empty cell would vanish.
        null_value='""' if dialect.delimiter == " " else "",
    )


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)


def _flat(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        texts = [
            None if v is None else orjson.dumps(v, default=str).decode() for v in column.to_list()
        ]
        return pl.Series(texts, dtype=pl.String)
    if column.dtype in (pl.Duration, pl.Binary):
        return pl.Series([None if v is None else str(v) for v in column], dtype=pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
