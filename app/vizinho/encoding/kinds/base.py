"""What the encoder of any kind of column does."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import polars as pl

from vizinho.arrays import Floats
from vizinho.encoding.spellings import Spellings
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.vocabulary import Kind, Scaling


class Dimension(NamedTuple):
    """One coordinate of the vectors: encoded = (raw - center) / scale. A raw date is in days."""

    column: str
    part: str
    """A category, a position in a vector, a hash bucket, or empty."""
    kind: Kind
    center: float = 0.0
    scale: float = 1.0


class FitOptions(NamedTuple):
    scaling: Scaling | None
    """With none, each kind has its default."""
    fill: float | None
    earlier: Spellings
    """The column's spellings under the last fit."""
    most_dimensions: bool
    """Whether as many of a category's values as may have a dimension get one, however rare."""


class ColumnEncoder(ABC):
    """Writes one column into `width` dimensions, from `start` on, of vectors that begin as zero."""

    stored_in: ClassVar[str]
    """The field of `Encoder` that keeps this kind's fits."""
    width: int

    def __init__(self, column: Column, fit: Any, start: int) -> None:
        self.column, self.name, self.start = column, column.name, start

    @classmethod
    @abstractmethod
    def fit(cls, cells: pl.Series, options: FitOptions) -> Any:
        """Return what is learned from the stored cells."""

    @abstractmethod
    def dimensions(self) -> list[Dimension]: ...

    @abstractmethod
    def encode_values(self, values: list[Any], vectors: Floats) -> None:
        """Encode one value for each vector. None is a missing one."""

    def encode_cells(self, cells: pl.Series, vectors: Floats) -> None:
        self.encode_values(cells.to_list(), vectors)

    def read(self, reader: CellReader, cell: object) -> Any:
        """Return an instance's cell as a value. The reader alone would take anything as text."""
        if isinstance(cell, list | dict):
            raise CellError(cell, "is not a single value")
        if isinstance(cell, float) and not math.isfinite(cell):
            raise CellError(cell, "is not a finite number")
        return reader.read(cell)

    def notes(self, values: Iterable[Any]) -> list[str]:
        """Return what a user should know about how these values are encoded."""
        return []

    def misfits(self, cells: pl.Series, scaling: Scaling | None) -> list[int]:
        """Return a row for each way in which these cells show that the fit no longer serves."""
        return []
