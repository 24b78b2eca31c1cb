"""Typed columns and JSON instances to vectors."""

from vizinho.encoding.encoder import Dimension, Encoder

__all__ = ["Dimension", "Encoder"]
