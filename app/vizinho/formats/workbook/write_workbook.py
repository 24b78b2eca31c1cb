"""Writing an xlsx workbook, in which text never turns into a formula."""

import datetime as dt
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from vizinho.formats.dialect import Dialect
from vizinho.formats.python_values import as_written
from vizinho.formats.workbook.sheet import Percentage

_TIME_FORMATS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
# How `as_written` spelled the typed cells of a mixed column; other text must stay text.
_SPELLINGS: dict[re.Pattern[str], Callable[[str], object]] = {
    re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d\d?)?"): float,
    re.compile(r"-?\d{1,15}(\.\d+)?%"): Percentage,
    re.compile(r"\d\d:\d\d:\d\d(\.\d+)?"): dt.time.fromisoformat,
    re.compile(r"\d{4}-\d\d-\d\d"): dt.date.fromisoformat,
    re.compile(r"\d{4}-\d\d-\d\d [\d:.]+"): dt.datetime.fromisoformat,
}


def write_workbook(frames: Iterator[pl.DataFrame], dialect: Dialect, target: Path) -> None:
    # Imported here to keep start-up short: few servers ever write a workbook.
    import xlsxwriter  # type: ignore[import-untyped,unused-ignore]

    options = {"constant_memory": True, "tmpdir": target.parent, "remove_timezone": True}
    with xlsxwriter.Workbook(target, options) as workbook:
        # Excel's rules for the name of a sheet.
        name = re.sub(r"[\[\]:*?/\\]", " ", dialect.sheet or "")[:31].strip("'")
        sheet = workbook.add_worksheet(name or None)
        style = cache(lambda code: workbook.add_format({"num_format": code}))
        for row, values in enumerate(_sheet_rows(frames, dialect)):
            for at, value in enumerate(values):
                if isinstance(value, bool):
                    sheet.write_boolean(row, at, value)
                elif isinstance(value, Percentage):
                    code = "0.0###%" if "." in value else "0%"
                    sheet.write_number(row, at, float(value[:-1] + "e-2"), style(code))
                elif type(value) in _TIME_FORMATS and not _is_too_early(value):
                    sheet.write_datetime(row, at, value, style(_TIME_FORMATS[type(value)]))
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
                if isinstance(values[at], str):
                    values[at] = _typed_again(values[at])
            yield values


def _typed_again(text: str) -> object:
    for spelling, parse in _SPELLINGS.items():
        if spelling.fullmatch(text):
            with suppress(ValueError):
                return parse(text)
    return text


def _is_too_early(value: object) -> bool:
    """Excel shows no date before 1900, and spreadsheets disagree on that year's first months."""
    return isinstance(value, dt.date) and (value.year, value.month) < (1900, 3)


def _fits_a_cell(value: object) -> bool:
    """Whether it is a number that a sheet, which keeps 15 digits, would not change."""
    if isinstance(value, int):
        return abs(value) < 10**15
    return isinstance(value, float) and math.isfinite(value)
