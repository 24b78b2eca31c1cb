"""A JSON array of objects, or JSON Lines, parsed a record at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.decoding import undecodable
from vizinho.formats.dialect import Dialect
from vizinho.formats.json.scanner import JsonScanner
from vizinho.formats.memory_limit import CELL_BYTES, MemoryLimit
from vizinho.formats.names import name_columns, quoted, renamed
from vizinho.formats.python_values import join_columns, to_column
from vizinho.formats.source import BATCH_CELLS, Source, in_batches, numbered

_SHAPES = (
    "Send an array of objects, one object per line, or "
    '{"features": [[…], …], "targets": […]} for raw vectors.'
)

Record = dict[str, Any]


def open_records(path: Path, dialect: Dialect, limit: MemoryLimit) -> Source:
    """Read a file of UTF-8 JSON into memory, as columns."""
    with path.open(encoding="utf-8-sig") as file:
        scanner = JsonScanner(file, limit)
        is_array = scanner.take("[")
        values = scanner.items() if is_array else _unwrapped(scanner.documents())
        columns, with_floats = _gather(_batched(values, scanner), limit, is_array)
    if not columns:
        raise InvalidInputError(f"The JSON holds no values. {_SHAPES}")
    notes: list[str] = []
    names = name_columns(list(columns), notes)
    frame = pl.DataFrame(dict(zip(names, columns.values(), strict=True)))
    batches = partial(in_batches, numbered(frame))
    dialect = replace(
        dialect, format="json" if is_array else "jsonl", delimiter=None, headings=renamed(names)
    )
    points = frozenset(name for name, key in names.items() if key in with_floats)
    return Source(list(names), dialect, batches, "record", notes=notes, typed_points=points)


def _unwrapped(documents: Iterator[Any]) -> Iterator[Any]:
    """Look inside a lone object such as {"data": [{…}, …]}; anything else is JSON Lines."""
    head = list(islice(documents, 2))
    if len(head) != 1 or not isinstance(first := head[0], dict):
        return chain(head, documents)
    lists = [value for value in first.values() if isinstance(value, list) and value]
    if len(lists) == 1 and isinstance(lists[0][0], dict):
        return iter(lists[0])
    by_column = first and all(isinstance(value, list | dict) for value in first.values())
    if (by_column and len(first) > 1) or any(isinstance(value[0], list | dict) for value in lists):
        raise InvalidInputError(
            f"The JSON is one object, with the keys {quoted(', '.join(first))}. {_SHAPES}"
        )
    return iter(head)


def _gather(
    batches: Iterator[list[Record]], limit: MemoryLimit, is_array: bool
) -> tuple[dict[str, pl.Series], set[str]]:
    """Return the records as columns, and the keys that hold floats.

    They are taken a batch at a time, so that few Python objects are alive.
    """
    with_floats: set[str] = set()
    pieces: dict[str, list[pl.Series]] = {}
    done = size = 0
    for records in batches:
        keys = dict.fromkeys(chain(pieces, *records))
        limit.check_width(len(keys))
        limit.check(max(size, (done + len(records)) * len(keys) * CELL_BYTES), "The JSON")
        for key in keys:
            cells = [record.get(key) for record in records]
            try:
                key.encode()
                piece = to_column("", cells)
            except UnicodeError:
                raise undecodable(f"A string in {quoted(key)}", "Unicode") from None
            if (index := _first_not_finite(piece, cells)) is not None:
                raise InvalidInputError(
                    f"Record {done + index + 1} has NaN or an infinite number in {quoted(key)}. "
                    "Write null for a missing value.",
                    json_pointer(done + index, key) if is_array else None,
                )
            if piece.dtype == pl.Float64 or (
                piece.dtype == pl.String and float in map(type, cells)
            ):
                with_floats.add(key)
            if key not in pieces:
                pieces[key] = [pl.Series().extend_constant(None, done)] if done else []
            pieces[key].append(piece)
            size += int(piece.estimated_size())
        done += len(records)
    return {key: join_columns(key, parts) for key, parts in pieces.items()}, with_floats


def _batched(values: Iterator[Any], scanner: JsonScanner) -> Iterator[list[Record]]:
    records: list[Record] = []
    start = 0
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise InvalidInputError(f"Record {number} is not an object. {_SHAPES}")
        records.append(value)
        # A cell takes 4 characters or more: two quotes, a colon and a comma.
        if scanner.characters - start > 4 * BATCH_CELLS:
            yield records
            records, start = [], scanner.characters
    yield records


def _first_not_finite(column: pl.Series, cells: list[Any]) -> int | None:
    # A sum is the quick way to clear a column: one NaN or infinity spoils it.
    if column.dtype == pl.Float64:
        suspect = not math.isfinite(sum(filter(None, cells), 0.0))
    elif column.dtype == pl.List:
        suspect = not math.isfinite(column.explode().sum())
    else:
        suspect = column.dtype == pl.String and float in map(type, cells)
    for index, cell in enumerate(cells if suspect else ()):
        values = cell if isinstance(cell, list) else [cell]
        if any(type(value) is float and not math.isfinite(value) for value in values):
            return index
    return None
