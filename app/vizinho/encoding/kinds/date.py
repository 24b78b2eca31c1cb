"""A date is a number: the days since 1970."""

from datetime import datetime, timedelta

import polars as pl

from vizinho.arrays import Floats
from vizinho.encoding.kinds.number import NumberEncoder

_EPOCH, _MICROSECOND, _MICROSECONDS_A_DAY = datetime(1970, 1, 1), timedelta(microseconds=1), 864e8


class DateEncoder(NumberEncoder):
    """Cells and values both go by way of float microseconds, so that they round alike."""

    @staticmethod
    def matrix(cells: pl.Series) -> Floats:
        return NumberEncoder.matrix(cells.cast(pl.Int64).cast(pl.Float64)) / _MICROSECONDS_A_DAY

    def encode_values(self, values: list[datetime | None], vectors: Floats) -> None:
        days = [at and float((at - _EPOCH) // _MICROSECOND) / _MICROSECONDS_A_DAY for at in values]
        super().encode_values(days, vectors)
