"""Frames back into bytes."""

import io
from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from vizinho.formats.dialect import Dialect


def write_table(
    batches: Iterable[pl.DataFrame], dialect: Dialect, metadata: Mapping[str, str] | None = None
) -> Iterator[bytes]:
    if dialect.format == "parquet":
        out = io.BytesIO()
        pl.concat(batches).write_parquet(out, metadata=dict(metadata or {}))
        yield out.getvalue()
        return
    for index, batch in enumerate(batches):
        yield batch.write_csv(include_header=not index).encode()
