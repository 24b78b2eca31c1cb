"""The JSON body {"features": [[…], …], "targets": […], "ids": […]}."""

import json
import math
import mmap
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.decoding import undecodable
from vizinho.formats.dialect import Dialect
from vizinho.formats.json.matrix import read_matrix
from vizinho.formats.json.scanner import PARSED_OVERHEAD, JsonScanner
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.names import quoted
from vizinho.formats.python_values import to_column
from vizinho.formats.source import Source, in_batches, numbered

COLUMNS = {"features": "features", "targets": "target", "ids": "id"}
"""The column that each key of the body becomes."""

_FEATURES_START = re.compile(rb'"features"\s*:\s*\[(?=\s*\[)')


def open_raw_vectors(path: Path, limit: MemoryLimit) -> Source | None:
    """Read a JSON object as raw vectors, or return None if it is a record of JSON Lines."""
    body = _parse_regular(path, limit) or _parse_any(path, limit)
    if body is None:
        return None
    for key in body.keys() - COLUMNS.keys():
        raise InvalidInputError(
            f"Raw vectors have `features`, `targets` and optionally `ids`, not {quoted(key)}.",
            json_pointer(key.encode(errors="replace").decode()),
        )
    rows = body.get("features")
    matrix = rows if isinstance(rows, np.ndarray) else _matrix(rows)
    features = pl.Series("features", matrix)
    given = [key for key in ("targets", "ids") if body.get(key) is not None]
    frame = pl.DataFrame([features, *(_labels(key, body[key], len(matrix)) for key in given)])
    batches = partial(in_batches, numbered(frame))
    label = COLUMNS["targets"] if "targets" in given else None
    return Source(
        frame.columns, Dialect("vectors"), batches, "record", raw_vectors=True, label=label
    )


def _parse_regular(path: Path, limit: MemoryLimit) -> dict[str, Any] | None:
    """Parse a faultless matrix a piece at a time, and the rest of the body the usual way."""
    with path.open("rb") as file, suppress(ValueError, RecursionError):
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            start = found.end() if (found := _FEATURES_START.search(data)) else 0
            del found  # It holds on to the map.
        if file.seek(start) and (matrix := read_matrix(file, limit)) is not None:
            limit.check((start + path.stat().st_size - file.tell()) * PARSED_OVERHEAD, "The JSON")
            after = file.read()
            file.seek(0)
            body: dict[str, Any] = json.loads(file.read(start) + b"]" + after)
            return body | {"features": matrix} if body.get("features") == [] else None
    return None


def _parse_any(path: Path, limit: MemoryLimit) -> dict[str, Any] | None:
    with path.open(encoding="utf-8-sig") as file:
        documents = JsonScanner(file, limit).documents()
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
