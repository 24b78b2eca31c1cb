"""A NumPy matrix, mapped from disk."""

import io
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.dialect import Dialect
from vizinho.formats.memory_limit import CELL_BYTES, MemoryLimit
from vizinho.formats.source import Source, batch_rows, numbered

_NPY = Dialect("npy")


def open_npy(file: Path | bytes, limit: MemoryLimit) -> Source:
    """Open a .npy matrix as raw vectors; float64 rows are not copied."""
    try:
        loadable, mode = (file, "r") if isinstance(file, Path) else (io.BytesIO(file), None)
        matrix = np.asarray(np.load(loadable, mode, allow_pickle=False))  # type: ignore[arg-type]
    except (ValueError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError, TypeError):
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
        for start in range(0, len(matrix), step):
            rows = np.ascontiguousarray(matrix[start : start + step], dtype=np.float64)
            yield numbered(pl.Series("features", rows).to_frame(), start + 1)

    return Source(["features"], _NPY, batches, "row", raw_vectors=True, matrix=matrix)
