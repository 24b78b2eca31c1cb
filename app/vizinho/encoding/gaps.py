"""A missing value where no stored row has one, which more often is a fault than a fact."""

from collections.abc import Container, Iterable
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.formats.names import listed
from vizinho.tables import Column, Schema
from vizinho.tables.column import STAND_IN

_EFFECTS = {"category": "equally far from all values", "text": "an empty text"}


def count_gaps(rows: pl.DataFrame) -> dict[str, int]:
    """Count, for each column, the rows that lack its value or any number of its vector."""
    return {
        cells.name: int(np.isnan(cells.to_numpy()).any(axis=1).sum())
        if cells.dtype == pl.Array
        else cells.null_count()
        for cells in rows
    }


def lacking_in_rows(table: Schema, rows: pl.DataFrame) -> list[Column]:
    """Return the features that some of these typed rows lack."""
    if rows.columns[0].endswith(STAND_IN):
        return lacking_in_matrix(table, rows.to_series().to_numpy())
    gaps = count_gaps(rows)
    return [column for column in table.features if gaps[column.name]]


def lacking_in_matrix(table: Schema, numbers: Floats) -> list[Column]:
    """Likewise, for a matrix of all the features but the categories."""
    if not (is_lacking := np.isnan(numbers).any(axis=0)).any():
        return []
    columns = [column for column in table.features if column.kind != "category"]
    starts = np.cumsum([0, *(column.size for column in columns[:-1])])
    return list(compress(columns, np.logical_or.reduceat(is_lacking, starts).tolist()))


def has_gap(column: Column, values: list[Any]) -> bool:
    """Tell whether some instances' values lack one, or any number of a vector."""
    return None in values or (column.kind == "vector" and any(None in one for one in values))


def gap_notes(lacking: Iterable[Column], stored_gaps: Container[str]) -> list[str]:
    """Say what the instances' missing values count as, in the features that no row lacks."""
    by_effect: dict[str, list[str]] = {}
    for column in lacking:
        if column.name not in stored_gaps:
            effect = _EFFECTS.get(column.kind, "typical: the median, or a number's `fill`")
            by_effect.setdefault(effect, []).append(column.name)
    return [
        f"No stored row lacks {listed(names)}, but an instance does. It counts as {effect}"
        for effect, names in by_effect.items()
    ]
