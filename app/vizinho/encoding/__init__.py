"""Typed columns and JSON instances to vectors."""

from vizinho.encoding.encoder import Encoder
from vizinho.encoding.kinds.base import Dimension
from vizinho.encoding.spellings import Spellings, count_values, find_variants

__all__ = ["Dimension", "Encoder", "Spellings", "count_values", "find_variants"]
