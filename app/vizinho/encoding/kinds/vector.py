"""A vector is a number for each position, and is left unscaled unless a scaling is asked for."""

from typing import Any

from vizinho.arrays import Floats
from vizinho.encoding.kinds.number import NumberEncoder


class VectorEncoder(NumberEncoder):
    default_scaling = "none"

    def part(self, position: int) -> str:
        return str(position)

    def encode_values(self, values: list[Any], vectors: Floats) -> None:
        super().encode_values([value or [None] * self.column.size for value in values], vectors)
