"""A NumPy matrix, mapped from disk or from a body in memory."""

import io
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.dialect import Dialect
from vizinho.formats.memory_limit import CELL_BYTES, MemoryLimit
from vizinho.formats.source import Source, batch_rows, numbered
from vizinho.vocabulary import EXACT_UP_TO

_NPY = Dialect("npy")
# In version 1 of the format, the two bytes before this place give the length of the header.
_HEADER_START = 10


def open_npy(file: Path | bytes, limit: MemoryLimit) -> Source:
    """Open a .npy matrix as raw vectors; float64 rows are not copied."""
    try:
        matrix = _in_memory(file) if isinstance(file, bytes) else _mapped(file)
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError, TypeError):
        raise InvalidInputError(
            "The .npy file is damaged, cut short, or holds Python objects, which are never "
            "loaded. Save a matrix of numbers with `numpy.save`."
        ) from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.shape[1]:
        raise InvalidInputError(
            f"The .npy file holds an array of {matrix.dtype} shaped {matrix.shape}. Send a matrix "
            "of numbers, shaped (rows, features)."
        )
    limit.check(matrix.size * CELL_BYTES, "The .npy matrix")
    step = batch_rows(matrix.shape[1])

    def batches() -> Iterator[pl.DataFrame]:
        dtype = matrix.dtype.newbyteorder("=") if _has_long_integers(matrix) else np.float64
        for start in range(0, len(matrix), step):
            rows = np.ascontiguousarray(matrix[start : start + step], dtype)
            yield numbered(pl.Series("features", rows).to_frame(), start + 1)

    return Source(["features"], _NPY, batches, "row", raw_vectors=True, matrix=matrix)


def npy_bytes(values: np.ndarray) -> bytes:
    return _written_header(values.dtype, values.shape) + values.tobytes()


def _has_long_integers(matrix: np.ndarray) -> bool:
    """Tell whether float64 might round a number, which could be a category's code."""
    is_whole = matrix.dtype.kind in "iu"
    return is_whole and max(int(matrix.max(initial=0)), -int(matrix.min(initial=0))) >= EXACT_UP_TO


def _mapped(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _in_memory(body: bytes) -> np.ndarray:
    start = _HEADER_START + int.from_bytes(body[_HEADER_START - 2 : _HEADER_START], "little")
    shape, is_fortran, dtype = _read_header(body[:start])
    return np.frombuffer(body, dtype, offset=start).reshape(shape, order="F" if is_fortran else "C")


# A header takes longer than a small search does, and a caller repeats its shapes.
@lru_cache(maxsize=64)
def _read_header(head: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    np.lib.format.read_magic(file := io.BytesIO(head))
    return np.lib.format.read_array_header_1_0(file)


@lru_cache(maxsize=64)
def _written_header(dtype: np.dtype, shape: tuple[int, ...]) -> bytes:
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()
