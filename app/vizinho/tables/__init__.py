"""Cells to typed columns."""

from vizinho.tables.column import Column
from vizinho.tables.infer.infer_schema import infer_schema
from vizinho.tables.read_file import read_features, read_rows
from vizinho.tables.schema import SCHEMA_KEY, Schema

__all__ = ["SCHEMA_KEY", "Column", "Schema", "infer_schema", "read_features", "read_rows"]
