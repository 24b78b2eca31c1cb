"""An opened file: what its columns are called, and its cells in batches."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from vizinho.formats.dialect import Dialect

LINE = "\0line"
"""The extra column of every batch: the line, sheet row or record number, from 1."""

# 8 MiB of numbers: small beside a dataset, and large beside Polars' cost for each call.
BATCH_CELLS = 1 << 20


class NumericPass(NamedTuple):
    """A pass over long delimited text that parses the columns known to be numbers as it reads."""

    head: Callable[[], pl.DataFrame]
    """Returns the first few rows."""
    batches: Callable[[Mapping[str, pl.DataType]], Iterator[pl.DataFrame]]
    """Like `Source.batches`, but a column has the given type in batches where all its cells fit."""


@dataclass
class Source:
    """A table whose cells are not yet given a meaning."""

    columns: list[str]
    dialect: Dialect
    batches: Callable[[], Iterator[pl.DataFrame]]
    """Starts a pass over the rows. Batches have the same dtypes, and none is empty."""
    unit: str
    """What `LINE` counts: `line`, `row` or `record`."""
    typed: bool = True
    """Whether a String cell was really a string, and not just the way the file spells a number."""
    raw_vectors: bool = False
    label: str | None = None
    """The column that the format itself sets apart as a target."""
    metadata: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Complete after one pass: the end of a long file may add to them."""
    numeric_pass: NumericPass | None = None
    matrix: np.ndarray | None = None
    """All the cells of a .npy file, as it holds them."""
    nominal: frozenset[str] = frozenset()
    """The columns that the file declares to be categories, even if their values are numbers."""
    typed_points: frozenset[str] = frozenset()
    """The columns with typed fractions. Among text, these have a point in any notation."""
    skip: int | None = None
    """In delimited text or a sheet: the `skip` that leads straight to the table."""
    sheets: tuple[str, ...] = ()
    """All of a workbook's, of which the dialect names the one that was read."""

    @property
    def has_header(self) -> bool:
        return self.dialect.header

    @property
    def unnamed(self) -> frozenset[str]:
        """The columns whose header cell is blank."""
        return frozenset(name for name, cell in self.dialect.headings.items() if not cell.strip())


def numbered(frame: pl.DataFrame, first: int = 1) -> pl.DataFrame:
    """Add the `LINE` column to consecutive rows."""
    return frame.hstack([pl.Series(LINE, np.arange(first, first + frame.height))])


def batch_rows(width: int) -> int:
    return max(1, BATCH_CELLS // max(1, width))


def in_batches(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    width = sum(dtype.size if isinstance(dtype, pl.Array) else 1 for dtype in frame.dtypes)
    return frame.iter_slices(batch_rows(width))
