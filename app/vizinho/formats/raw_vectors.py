"""The JSON body {"features": [[…], …], "targets": […], "ids": […]}."""

import math
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import simdjson

from vizinho.arrays import Floats
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.budget import Budget
from vizinho.formats.dialect import Dialect
from vizinho.formats.json_scanner import JsonScanner
from vizinho.formats.names import quoted
from vizinho.formats.source import Source, in_batches, numbered
from vizinho.formats.text import undecodable
from vizinho.formats.values import to_column

COLUMNS = {"features": "features", "targets": "target", "ids": "id"}
"""The column that each key of the body becomes."""

# The parser holds the text, an index of it and a tape of its values, all freed at once.
_PARSER_OVERHEAD = 3


def open_raw_vectors(path: Path, budget: Budget) -> Source | None:
    """Read a JSON object as raw vectors, or return None if it is a record of JSON Lines."""
    budget.check(path.stat().st_size * _PARSER_OVERHEAD, "The JSON")
    body = _parse_regular(path) or _parse_any(path, budget)
    if body is None:
        return None
    for key in body.keys() - COLUMNS.keys():
        raise InvalidInputError(
            f"Raw vectors have `features`, `targets` and optionally `ids`, not {quoted(key)}.",
            json_pointer(key.encode(errors="replace").decode()),
        )
    matrix = body.get("features")
    if not isinstance(matrix, np.ndarray):
        matrix = _matrix(matrix)
    columns = [pl.Series("features", matrix)]
    columns += [
        _labels(key, body[key], len(matrix))
        for key in ("targets", "ids")
        if body.get(key) is not None
    ]
    frame = pl.DataFrame(columns)
    batches = partial(in_batches, numbered(frame))
    return Source(frame.columns, Dialect("vectors"), batches, "record", raw_vectors=True)


def _parse_regular(path: Path) -> dict[str, Any] | None:
    """Parse a faultless body with no Python object per number, so that no large heap remains."""
    with suppress(ValueError, TypeError, KeyError, RuntimeError):
        document: Any = simdjson.Parser().load(str(path))
        rows = document["features"]
        widths = {len(row) if isinstance(row, simdjson.Array) else 0 for row in rows}
        if len(widths) == 1 and 0 not in widths:
            numbers = np.frombuffer(rows.as_buffer(of_type="d"), dtype=np.float64)
            matrix = numbers.reshape(len(rows), widths.pop())
            lists = {key: document[key] for key in document if key != "features"}
            if all(isinstance(value, simdjson.Array | None) for value in lists.values()):
                return {"features": matrix} | {
                    k: None if v is None else v.as_list() for k, v in lists.items()
                }
    return None


def _parse_any(path: Path, budget: Budget) -> dict[str, Any] | None:
    with path.open(encoding="utf-8-sig") as file:
        documents = JsonScanner(file, budget).documents()
        body: dict[str, Any] = next(documents)
        if next(documents, None) is not None:
            return None
    rows = body.get("features")
    nested = isinstance(rows, list) and (not rows or isinstance(rows[0], list))
    return body if nested or isinstance(body.get("targets"), list) else None


def _matrix(rows: Any) -> Floats:
    """Check every number, to point at the first that is wrong."""
    if not isinstance(rows, list) or not rows:
        raise _wrong("must be an array with one array of numbers for each row", "features")
    for index, row in enumerate(rows):
        if not isinstance(row, list) or not row:
            raise _wrong("must be an array of numbers", "features", index)
        if len(row) != len(rows[0]):
            problem = f"has {len(row)} numbers where the first row has {len(rows[0])}"
            raise _wrong(problem, "features", index)
        for position, value in enumerate(row):
            if type(value) not in (int, float) or not abs(value) < 1e308:
                raise _wrong("must be a finite number", "features", index, position)
    return np.array(rows, dtype=np.float64)


def _labels(key: str, values: Any, rows: int) -> pl.Series:
    if not isinstance(values, list):
        raise _wrong("must be an array with one value for each row", key)
    if len(values) != rows:
        raise _wrong(f"has {len(values)} values for {rows} rows of `features`", key)
    for index, value in enumerate(values):
        if isinstance(value, list | dict) or (type(value) is float and not math.isfinite(value)):
            raise _wrong("must be a string, a finite number, true or false", key, index)
    try:
        column = to_column(COLUMNS[key], values)
    except UnicodeError:
        raise undecodable(f"A string in `{key}`", "Unicode") from None
    return column.cast(pl.String) if column.dtype == pl.Null else column


def _wrong(problem: str, key: str, *indexes: int) -> InvalidInputError:
    place = key + "".join(f"[{index}]" for index in indexes)
    return InvalidInputError(f"`{place}` {problem}.", json_pointer(key, *indexes))
