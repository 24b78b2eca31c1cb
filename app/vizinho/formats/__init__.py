"""Bytes to frames of cells, and back."""

from vizinho.formats.dialect import CSV, PARQUET, Dialect
from vizinho.formats.names import match_column, unknown_column
from vizinho.formats.opening import open_table
from vizinho.formats.source import LINE, Source
from vizinho.formats.writing import write_npy, write_table

__all__ = [
    "CSV",
    "LINE",
    "PARQUET",
    "Dialect",
    "Source",
    "match_column",
    "open_table",
    "unknown_column",
    "write_npy",
    "write_table",
]
