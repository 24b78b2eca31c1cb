"""Cells to typed columns to vectors."""

from vizinho.tables.column import Column
from vizinho.tables.encoder import Dimension, Encoder
from vizinho.tables.infer import infer_schema
from vizinho.tables.rows import read_features, read_rows
from vizinho.tables.schema import SCHEMA_KEY, Schema, default_scaling

__all__ = [
    "SCHEMA_KEY",
    "Column",
    "Dimension",
    "Encoder",
    "Schema",
    "default_scaling",
    "infer_schema",
    "read_features",
    "read_rows",
]
