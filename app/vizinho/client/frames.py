"""Frames as Arrow. Only those who pass one pay for importing Polars."""

from typing import Any

import numpy as np
import polars as pl

from vizinho.client.serialising import from_numpy
from vizinho.errors import InvalidInputError


def as_polars(frame: Any) -> pl.DataFrame:
    """Convert a pandas frame by hand, since Polars would need pyarrow for text and categories."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    # A named index holds data, so it becomes a column; an unnamed one only numbers the rows.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name).to_series()) for name in levels]
    columns += frame.items()
    names = [str(name) for name, _ in columns]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InvalidInputError(f"The frame has two columns named {twice!r}. Rename one.")
    return pl.DataFrame([_column(str(name), cells) for name, cells in columns])


def from_rows(rows: Any) -> pl.DataFrame:
    """Name the columns of bare rows as those of a file with no header are named."""
    widths = {len(row) for row in rows}
    if len(widths) != 1:
        raise InvalidInputError("The rows must all have the same number of values.")
    columns = rows.T if isinstance(rows, np.ndarray) else zip(*rows, strict=True)
    return pl.DataFrame([_series(f"column_{at}", cells) for at, cells in enumerate(columns, 1)])


def _series(name: str, cells: Any) -> pl.Series:
    """Return a list or an array as a column; mixed values become text."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufM":
        wide = {"f": "float64", "M": "datetime64[us]"}.get(cells.dtype.kind, cells.dtype.name)
        return pl.Series(name, cells.astype(wide, copy=False), nan_to_null=True)
    values = list(cells)
    if not {*map(type, values)} <= {str, int, bool, type(None)}:
        values = [_cell(value) for value in values]
    return pl.Series(name, values, strict=False)


def as_arrow(frame: pl.DataFrame) -> bytes:
    if objects := [name for name, dtype in frame.schema.items() if dtype == pl.Object]:
        raise InvalidInputError(
            f"Column {objects[0]!r} holds Python objects. Make them numbers, text or dates."
        )
    # A slice of a text column still holds all of the column's text, unless it is written plainly.
    return frame.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()


def _column(name: str, cells: Any) -> pl.Series:
    if getattr(cells.dtype, "tz", None):
        cells = cells.dt.tz_convert(None)
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biufM":
        return _series(name, cells.to_numpy())
    return _series(name, np.where(cells.isna(), None, cells.to_numpy(dtype=object)))


def _cell(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = from_numpy(value)
    return None if isinstance(value, float) and value != value else value
