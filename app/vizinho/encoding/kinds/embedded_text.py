"""Text by meaning: a sentence model's vector, after the hashed characters of the same text."""

import math

from vizinho.arrays import Floats, Singles
from vizinho.encoding.kinds.base import Dimension
from vizinho.encoding.kinds.text import TextEncoder, TextFit
from vizinho.tables.column import Column

# The characters catch the names, codes and rare words that a model blurs. This weight beside the
# model's vector did best on Banking77.
_CHARACTERS = 0.6
# Together the two unit vectors make one, as the characters alone do in a plain text column.
_LENGTH = math.hypot(1, _CHARACTERS)
MEANING_PART = "meaning "
"""Starts the `part` of each dimension that comes from the model."""


class EmbeddedTextEncoder(TextEncoder):
    def __init__(self, column: Column, fit: TextFit, start: int) -> None:
        super().__init__(column, fit, start)
        assert column.embedded_by
        self._size, middle = column.embedded_by.size, start + self.width
        self._characters, self._meaning = slice(start, middle), slice(middle, middle + self._size)
        self.width += self._size

    def dimensions(self) -> list[Dimension]:
        parts = (f"{MEANING_PART}{at}" for at in range(self._size))
        return super().dimensions() + [self.dimension(part) for part in parts]

    def add_meaning(self, embeddings: Singles, vectors: Floats) -> None:
        """Complete vectors that have their characters."""
        vectors[:, self._characters] *= _CHARACTERS / _LENGTH
        vectors[:, self._meaning] = embeddings
        vectors[:, self._meaning] /= _LENGTH / self.weight
