"""Writing an xlsx workbook, in which text never turns into a formula."""

import datetime as dt
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from vizinho.formats.dialect import Dialect
from vizinho.formats.python_values import as_written

# How `as_written` spelled the number cells of a mixed column; other text must stay text.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d\d?)?")


def write_workbook(frames: Iterator[pl.DataFrame], dialect: Dialect, target: Path) -> None:
    # Imported here to keep start-up short: few servers ever write a workbook.
    import xlsxwriter  # type: ignore[import-untyped,unused-ignore]

    options = {"constant_memory": True, "tmpdir": target.parent, "remove_timezone": True}
    with xlsxwriter.Workbook(target, options) as workbook:
        # Excel's rules for the name of a sheet.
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
                    sheet.write_string(row, at, as_written(value))


def _sheet_rows(frames: Iterator[pl.DataFrame], dialect: Dialect) -> Iterator[list[Any]]:
    for index, frame in enumerate(frames):
        if index == 0 and dialect.header:
            yield [dialect.heading(name) for name in frame.columns]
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
