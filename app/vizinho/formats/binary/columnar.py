"""Parquet and Arrow files, which Polars reads."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.binary.arrow_size import arrow_size
from vizinho.formats.binary.parquet_size import parquet_size
from vizinho.formats.damage import refusing_damage
from vizinho.formats.dialect import Dialect, Format
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.names import name_columns, renamed
from vizinho.formats.source import BATCH_CELLS, Source, batch_rows, in_batches, numbered

_PANDAS_ROW_COUNTER = "__index_level_0__"
# Each one unpacks a page, so few are read.
_MEASURED_ROWS = 16
_AS_TEXT = (pl.Categorical, pl.Enum, pl.Null)


def open_parquet(path: Path, limit: MemoryLimit) -> Source:
    """Open a Parquet file, which each pass streams from disk unless it is small."""
    with refusing_damage("Parquet file"):
        size = parquet_size(path)
        size.check(limit, "The Parquet file, unpacked,")
        scan = pl.scan_parquet(path, glob=False)
        schema = scan.collect_schema()
        if size.max_text_bytes > limit.nbytes:
            # Each value may repeat the one before it at no cost, so measure some.
            rows = range(0, size.rows, -(-size.rows // _MEASURED_ROWS) or 1)
            text = sum(_text_bytes(cells) for at in rows for cells in scan.slice(at, 1).collect())
            limit.check(text * rows.step, "The text in the Parquet file")
        metadata = pl.read_parquet_metadata(path)
        metadata.pop("ARROW:schema", None)

    def frames() -> Iterable[pl.DataFrame]:
        if size.values <= BATCH_CELLS:
            return [scan.collect()]
        return scan.collect_batches(chunk_size=batch_rows(size.values // max(1, size.rows)))

    return replace(_source("parquet", "Parquet", schema, frames, limit), metadata=metadata)


def open_arrow(file: Path | bytes, kind: Format, limit: MemoryLimit) -> Source:
    read = pl.read_ipc if kind == "arrow" else pl.read_ipc_stream
    with refusing_damage("Arrow file"):
        data = np.memmap(file, mode="r").data if isinstance(file, Path) else file
        arrow_size(data).check(limit, "The Arrow data, unpacked,")
        with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as opened:
            frame = read(opened)
    return _source(kind, "Arrow", frame.schema, lambda: in_batches(frame), limit)


def _source(
    kind: Format,
    title: str,
    schema: pl.Schema,
    frames: Callable[[], Iterable[pl.DataFrame]],
    limit: MemoryLimit,
) -> Source:
    if not schema:
        raise InvalidInputError(f"The {title} file has no columns. Send a table.")
    notes: list[str] = []
    cells = ["" if name == _PANDAS_ROW_COUNTER else name for name in schema]
    names = name_columns(cells, notes)
    other = [name for name, dtype in schema.items() if not _holds_numbers(dtype)]
    to_string = {name for name in other if isinstance(schema[name], _AS_TEXT)}

    def batches() -> Iterator[pl.DataFrame]:
        first = text = 0
        with refusing_damage(f"{title} file"):
            for frame in frames():
                # Cells can share one long string, which costs nothing until a later step copies it.
                text += sum(_text_bytes(frame.get_column(name)) for name in other)
                limit.check(text, f"The text in the {title} file")
                if to_string:
                    frame = pl.DataFrame(
                        [c.cast(pl.String) if c.name in to_string else c for c in frame]
                    )
                batch = frame.clone()
                batch.columns = list(names)
                batch = numbered(batch, first + 1)
                first += frame.height
                yield from [batch] * bool(batch.height)

    return Source(list(names), Dialect(kind, headings=renamed(names)), batches, "row", notes=notes)


def _holds_numbers(dtype: pl.DataType) -> bool:
    return (dtype.inner if isinstance(dtype, pl.List | pl.Array) else dtype).is_numeric()


def _text_bytes(column: pl.Series) -> int:
    column = column.alias("")  # Polars would take a name like ^a$ for a pattern.
    if column.dtype in (pl.String, pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    if column.dtype == pl.Struct:
        return sum(map(_text_bytes, column.struct.unnest()))
    if isinstance(column.dtype, pl.List | pl.Array) and not _holds_numbers(column.dtype):
        return _text_bytes(column.explode())
    return 0
