"""Typed columns and JSON instances to vectors."""

from vizinho.encoding.encoder import Encoder
from vizinho.encoding.kinds.base import Dimension

__all__ = ["Dimension", "Encoder"]
