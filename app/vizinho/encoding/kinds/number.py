"""A number is one scaled dimension. Dates and vectors are encoded as numbers too."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.encoding.kinds.base import ColumnEncoder, Dimension, FitOptions
from vizinho.encoding.scaler import NumberFit, Scaler, find_misfits, fit_positions, fit_scaler
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.vocabulary import Scaling

_EPOCH, _MICROSECOND, _MICROSECONDS_A_DAY = datetime(1970, 1, 1), timedelta(microseconds=1), 864e8


class NumberEncoder(ColumnEncoder):
    stored_in = "number_fits"
    default_scaling: Scaling = "standard"

    def __init__(self, column: Column, fit: NumberFit, start: int) -> None:
        super().__init__(column, fit, start)
        self._fit, self.width = fit, len(fit.scales) - fit.scales.count(0)

    @cached_property
    def _scaler(self) -> Scaler:
        return Scaler([self._fit], self.start)

    @classmethod
    def fit(cls, cells: pl.Series, options: FitOptions) -> NumberFit:
        return fit_scaler(cls.matrix(cells), options.scaling or cls.default_scaling, options.fill)

    @classmethod
    def fit_each(cls, cells: pl.DataFrame, options: FitOptions) -> list[NumberFit]:
        """Fit columns of single numbers together, which spares a short table most calls."""
        values = cells.to_numpy(order="fortran", writable=True).astype(np.float64, copy=False).T
        fits = fit_positions(values, options.scaling or cls.default_scaling, options.fill)
        return [NumberFit(medians=[a], centers=[b], scales=[c]) for a, b, c in fits.T.tolist()]

    @staticmethod
    def matrix(cells: pl.Series) -> Floats:
        """Return stored cells as [rows, positions], NaN where missing."""
        values = cells.to_numpy().astype(np.float64, copy=False)
        return values if values.ndim == 2 else values[:, None]

    def dimensions(self) -> list[Dimension]:
        centers, scales, kind = self._fit.centers, self._fit.scales, self.column.kind
        kept = self._scaler.kept
        return [Dimension(self.name, self.part(at), kind, centers[at], scales[at]) for at in kept]

    def part(self, position: int) -> str:
        return ""

    def encode_values(self, values: list[Any], vectors: Floats) -> None:
        self._scaler.write(np.array(values, np.float64).reshape(-1, self.column.size), vectors)

    def encode_cells(self, cells: pl.Series, vectors: Floats) -> None:
        self._scaler.write(self.matrix(cells), vectors)

    def read(self, reader: CellReader, cell: object) -> Any:
        return reader.read(cell)

    def misfits(self, cells: pl.Series, scaling: Scaling | None) -> list[int]:
        return find_misfits(self.matrix(cells), self._fit, scaling or self.default_scaling)


class VectorEncoder(NumberEncoder):
    """A number for each position, left unscaled unless a scaling is asked for."""

    default_scaling = "none"

    def part(self, position: int) -> str:
        return str(position)

    def encode_values(self, values: list[Any], vectors: Floats) -> None:
        super().encode_values([value or [None] * self.column.size for value in values], vectors)


class DateEncoder(NumberEncoder):
    """Days since 1970. Cells and values both go by way of float microseconds, to round alike."""

    @classmethod
    def fit(cls, cells: pl.Series, options: FitOptions) -> NumberFit:
        return super().fit(cells, options._replace(fill=None))

    @staticmethod
    def matrix(cells: pl.Series) -> Floats:
        return NumberEncoder.matrix(cells.cast(pl.Int64).cast(pl.Float64)) / _MICROSECONDS_A_DAY

    def encode_values(self, values: list[datetime | None], vectors: Floats) -> None:
        days = [at and float((at - _EPOCH) // _MICROSECOND) / _MICROSECONDS_A_DAY for at in values]
        super().encode_values(days, vectors)
