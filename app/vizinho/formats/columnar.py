"""Parquet and Arrow files, which Polars reads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.budget import Budget
from vizinho.formats.dialect import Dialect, Format
from vizinho.formats.names import name_columns, renamed
from vizinho.formats.source import Source, batch_rows, in_batches, numbered, without_empty_rows


def open_parquet(path: Path, budget: Budget) -> Source:
    frame = pl.read_parquet(path)
    return Source(frame.columns, Dialect("parquet"), lambda: in_batches(numbered(frame)), "row", metadata=pl.read_parquet_metadata(path))
