"""A JSON array of objects, or JSON Lines, parsed a record at a time."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import polars as pl

from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.budget import CELL_BYTES, Budget
from vizinho.formats.dialect import Dialect
from vizinho.formats.names import name_columns, quoted, renamed
from vizinho.formats.source import BATCH_CELLS, Source, in_batches, numbered, without_empty_rows
from vizinho.formats.text import undecodable
from vizinho.formats.values import join_columns, to_column

PARSED_OVERHEAD = 8
"""Python objects take about this many times the size of their JSON."""

_CHUNK = 1 << 20
_BLANK = re.compile(r"[ \t\r\n]*")
_SHAPES = (
    "Send an array of objects, one object per line, or "
    '{"features": [[…], …], "targets": […]} for raw vectors.'
)

Record = dict[str, Any]


def open_records(path: Path, dialect: Dialect, budget: Budget) -> Source:
    """Read a file of UTF-8 JSON into memory, as columns."""
    with path.open(encoding="utf-8-sig") as file:
        scanner = JsonScanner(file, budget)
        is_array = scanner.take("[")
        values = scanner.items() if is_array else _unwrapped(scanner.documents())
        columns = _gather(values, scanner, budget)
    if not columns:
        raise InvalidInputError(f"The JSON holds no values. {_SHAPES}")
    notes: list[str] = []
    names = name_columns(list(columns), notes)
    frame = pl.DataFrame(dict(zip(names, columns.values(), strict=True)))
    for column, key in zip(frame, columns, strict=True):
        if (index := first_not_finite(column)) is not None:
            raise InvalidInputError(
                f"Record {index + 1} has NaN or an infinite number in {quoted(key)}. "
                "Write null for a missing value.",
                json_pointer(index, key) if is_array else None,
            )
    batches = partial(in_batches, without_empty_rows(numbered(frame)))
    dialect = replace(
        dialect, format="json" if is_array else "jsonl", delimiter=None, headings=renamed(names)
    )
    return Source(list(names), dialect, batches, "record", notes=notes)


def first_not_finite(column: pl.Series) -> int | None:
    """Return the first row with NaN or infinity, in a column of numbers or of lists of them."""
    if column.dtype == pl.Float64:
        found = ~column.is_finite()
    elif column.dtype == pl.List:
        found = column.list.eval(~pl.element().is_finite()).list.any()
    else:
        return None
    return found.arg_true()[0] if found.any() else None


class JsonScanner:
    """Parses one JSON value after another, holding little more text than the value at hand."""

    def __init__(self, file: TextIO, budget: Budget) -> None:
        self._file, self._budget = file, budget
        self._decode = json.JSONDecoder().raw_decode
        self._text, self._at, self._lines_before = "", 0, 0
        self.characters = 0

    def documents(self) -> Iterator[Any]:
        """Yield the values that follow each other to the end of the file."""
        while self._peek():
            yield self._value()

    def items(self) -> Iterator[Any]:
        """Yield the items of the array that has just been opened."""
        while not self.take("]"):
            yield self._value()
            if not self.take(",") and self._peek() != "]":
                raise self._invalid("Expecting ',' or ']'", self._at)
        if self._peek():
            raise self._invalid("Extra data after the array", self._at)

    def take(self, character: str) -> bool:
        """Step over `character` if it comes next."""
        found = self._peek() == character
        self._at += found
        return found

    def _peek(self) -> str:
        while True:
            if blank := _BLANK.match(self._text, self._at):
                self._at = blank.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = self._decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                cut_short = error.pos > len(self._text) - 16 or "Unterminated" in error.msg
                if not (cut_short and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except (RecursionError, ValueError):
                raise self._invalid("Too deeply nested, or too long a number", self._at) from None

    def _read_more(self) -> bool:
        rest = self._text[self._at :]
        self._budget.check(len(rest) * PARSED_OVERHEAD, "A value in the JSON")
        try:
            more = self._file.read(max(_CHUNK, len(rest)))
        except UnicodeDecodeError:
            raise undecodable("The JSON") from None
        if more:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = rest + more, 0
            self.characters += len(more)
        return bool(more)

    def _invalid(self, problem: str, at: int) -> InvalidInputError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        where = f"at {quoted(self._text[at : at + 30])}" if self._text[at:] else "where it ends"
        return InvalidInputError(
            f"The JSON is not valid on line {line}, {where}: {problem.removesuffix(' at')}."
        )


def _unwrapped(documents: Iterator[Any]) -> Iterator[Any]:
    """Look inside a lone object such as {"data": [{…}, …]}; anything else is JSON Lines."""
    first: Any = next(documents, {})
    second = next(documents, None)
    if second is not None or not isinstance(first, dict):
        return chain([first, second], documents)
    lists = [value for value in first.values() if isinstance(value, list) and value]
    if len(lists) == 1 and isinstance(lists[0][0], dict):
        return iter(lists[0])
    by_column = first and all(isinstance(value, list | dict) for value in first.values())
    if (by_column and len(first) > 1) or any(isinstance(value[0], list | dict) for value in lists):
        raise InvalidInputError(
            f"The JSON is one object, with the keys {quoted(', '.join(first))}. {_SHAPES}"
        )
    return chain([first], documents)


def _gather(values: Iterator[Any], scanner: JsonScanner, budget: Budget) -> dict[str, pl.Series]:
    """Turn records into columns, a batch at a time so that few Python objects are alive."""
    pieces: dict[str, list[pl.Series]] = {}
    done = size = 0
    for records in _batched(values, scanner):
        keys = dict.fromkeys(chain(pieces, *records))
        budget.check_width(len(keys))
        budget.check(max(size, (done + len(records)) * len(keys) * CELL_BYTES), "The JSON")
        for key in keys:
            cells = [record.get(key) for record in records]
            try:
                key.encode()
                piece = to_column("", cells)
            except UnicodeError:
                raise undecodable(f"A string in {quoted(key)}", "Unicode") from None
            if piece.dtype == pl.String:
                _refuse_hidden_nan(key, cells, done)
            if key not in pieces:
                pieces[key] = [pl.Series().extend_constant(None, done)]
            pieces[key].append(piece)
            size += int(piece.estimated_size())
        done += len(records)
    return {key: join_columns(key, parts) for key, parts in pieces.items()}


def _batched(values: Iterator[Any], scanner: JsonScanner) -> Iterator[list[Record]]:
    records: list[Record] = []
    start = 0
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise InvalidInputError(f"Record {number} is not an object. {_SHAPES}")
        records.append(value)
        if scanner.characters - start > 4 * BATCH_CELLS:
            yield records
            records, start = [], scanner.characters
    yield records


def _refuse_hidden_nan(key: str, cells: list[Any], done: int) -> None:
    """Refuse a NaN among strings, before it passes for the text "nan"."""
    for number, cell in enumerate(cells, done + 1):
        if isinstance(cell, float) and not math.isfinite(cell):
            raise InvalidInputError(
                f"Record {number} has NaN or an infinite number in {quoted(key)}. "
                "Write null for a missing value."
            )
