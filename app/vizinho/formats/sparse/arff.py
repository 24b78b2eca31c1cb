"""Weka's ARFF: declared attributes, then dense or sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.dialect import CSV
from vizinho.formats.memory_limit import DeclaredSize, MemoryLimit
from vizinho.formats.names import name_columns, quoted, renamed
from vizinho.formats.source import LINE, Source
from vizinho.formats.sparse.lines import NumberedLine, content_lines, text_batches

_START = re.compile(rb"(\xef\xbb\xbf)?(\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)(.*)", re.IGNORECASE)
# A comment, a brace or a value. Commas and white space part the values.
_TOKEN = re.compile(rf"(?<![^\s,'\"}}])%.*|[{{}}]|{_QUOTED}|[^\s,{{}}]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = ("{", "numeric", "real", "integer", "string", "date")
# Java's SimpleDateFormat, as strftime.
_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%3f",
    "a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%#z", "X": "%#z",
}  # fmt: skip


class _Attribute(NamedTuple):
    name: str
    is_nominal: bool
    zero: str | None
    """The value that a sparse row leaves out."""
    date_format: str | None


def is_arff(head: bytes) -> bool:
    return _START.match(head) is not None


def open_arff(path: Path, limit: MemoryLimit) -> Source:
    lines = content_lines(path, limit, "%")
    next(lines)  # The relation's name.
    attributes = [_attribute(*line) for line in takewhile(_is_declaration, lines)]
    rows = sum(1 for _ in lines)
    if not attributes or not rows:
        raise InvalidInputError("The ARFF file needs @attribute lines, then @data and its rows.")
    DeclaredSize(rows, len(attributes), 0, 0).check(limit, "The ARFF file")
    notes: list[str] = []
    names = name_columns([attribute.name for attribute in attributes], notes)
    named = dict(zip(names, attributes, strict=True))
    dates = {name: one.date_format for name, one in named.items() if one.date_format}
    split = partial(_split, [attribute.zero for attribute in attributes])

    def batches() -> Iterator[pl.DataFrame]:
        lines = dropwhile(_is_declaration, content_lines(path, limit, "%"))
        next(lines)  # @data
        for batch in text_batches(lines, list(names), split):
            yield batch.with_columns(_dates(batch, *date) for date in dates.items())

    nominal = frozenset(name for name, one in named.items() if one.is_nominal)
    dialect = replace(CSV, headings=renamed(names))
    return Source(list(names), dialect, batches, "line", typed=False, notes=notes, nominal=nominal)


def _is_declaration(line: NumberedLine) -> bool:
    return not line[1].lower().startswith("@data")


def _attribute(number: int, text: str) -> _Attribute:
    match = _ATTRIBUTE.fullmatch(text)
    if not match or (kind := match[2].lower()) not in _TYPES:
        raise _refusal(number, text, "is no numeric, nominal, string or date @attribute")
    first = next(map(_unquoted, _tokens(match[3])), None)
    zero = first if kind == "{" else None if kind in ("string", "date") else "0"
    date_format = _strftime(first) if kind == "date" and first else None
    return _Attribute(_unquoted(match[1]), kind == "{", zero, date_format)


def _split(zeros: list[str | None], number: int, text: str) -> list[str | None]:
    tokens = _tokens(text)
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    if "{" in tokens[1:]:
        raise _refusal(number, text, "has a weight in braces. Make the weights an attribute")
    if tokens[:1] != ["{"]:
        if len(values) != len(zeros):
            raise _refusal(number, text, f"has {len(values)} values for {len(zeros)} attributes")
        return values
    indexes = [int(at) if at.isdecimal() and len(at) < 10 else len(zeros) for at in tokens[1:-1:2]]
    if tokens[-1] != "}" or len(tokens) % 2 or max(indexes, default=0) >= len(zeros):
        raise _refusal(number, text, "is not like {index value, …}, with indexes from 0")
    row = zeros.copy()
    for at, value in zip(indexes, values[2::2], strict=True):
        row[at] = value
    return row


def _tokens(text: str) -> list[str]:
    tokens = _TOKEN.findall(text)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _strftime(pattern: str) -> str:
    fields = r"'([^']*)'|([A-Za-z])\2*"
    return re.sub(fields, lambda field: field[1] or _DATE_FIELDS.get(field[0], field[0]), pattern)


def _dates(batch: pl.DataFrame, name: str, date_format: str) -> pl.Series:
    text = batch[name].alias("")
    try:
        dates = text.str.to_datetime(date_format, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:  # A pattern that gives no whole date.
        return batch[name]
    for at in (dates.is_null() & text.is_not_null()).arg_true().head(1):
        raise _refusal(batch[LINE][at], text[at], f"does not fit the date format of {quoted(name)}")
    return dates.dt.replace_time_zone(None).alias(name)


def _refusal(number: int, text: str, problem: str) -> InvalidInputError:
    return InvalidInputError(f"Line {number} of the ARFF file, {quoted(text)}, {problem}.")
