"""A caller's table as the body of an upload or an append."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Protocol

from vizinho.client.serialising import as_json, is_from
from vizinho.errors import InvalidInputError


class ArrayLike(Protocol):
    """A NumPy array, or a pandas or Polars frame or series."""

    def __array__(self) -> Any: ...


File = str | os.PathLike[str] | bytes | IO[bytes]
Values = Sequence[Any] | ArrayLike
Table = File | Values | Mapping[str, Any]


def is_frame(table: object) -> bool:
    return is_from(table, "pandas", "DataFrame") or is_from(
        table, "polars", "DataFrame", "LazyFrame"
    )


def is_file(table: object) -> bool:
    return isinstance(table, str | os.PathLike | bytes) or (
        not is_frame(table) and hasattr(table, "read")
    )


def as_file(file: Any) -> Path | bytes:
    """Return what can be read again on a retry: a regular file's path, or else the bytes."""
    if isinstance(file, str | os.PathLike):
        path = Path(file).expanduser()
        return path if path.is_file() else path.read_bytes()
    content: str | bytes = file if isinstance(file, bytes) else file.read()
    return content.encode() if isinstance(content, str) else content


def as_body(table: Any, targets: Values | None = None, ids: Values | None = None) -> Path | bytes:
    """Return a file as it is, records as JSON, and a frame or bare rows as Arrow."""
    if targets is not None or ids is not None:
        return _raw_vectors(table, targets, ids)
    if is_file(table):
        return as_file(table)
    if not is_frame(table) and (
        isinstance(table, Mapping) or not len(table) or not _is_bare(table[0])
    ):
        return as_json(table)
    from vizinho.client import frames

    return frames.as_arrow(frames.as_polars(table) if is_frame(table) else frames.from_rows(table))


def _is_bare(row: object) -> bool:
    return type(row) in (list, tuple) or is_from(row, "numpy", "ndarray")


def _raw_vectors(features: Any, targets: Any, ids: Any) -> bytes:
    if is_file(features) or is_frame(features):
        raise InvalidInputError(
            "`targets` and `ids` go with an array of vectors. "
            "For a file or a frame, name its columns with `target` and `id`."
        )
    labels = {"targets": targets, "ids": ids}
    given = {name: list(values) for name, values in labels.items() if values is not None}
    # A row at a time, as a whole matrix of Python numbers would take four times the array's memory.
    return as_json({"features": list(features)} | given)
