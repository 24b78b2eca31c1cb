"""Frames back into bytes, in any dialect."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
import polars as pl

from vizinho.formats.binary.arrow_size import CONTINUATION
from vizinho.formats.binary.npy import npy_bytes
from vizinho.formats.csv.write_csv import write_delimited
from vizinho.formats.dialect import Dialect
from vizinho.formats.json.raw_vectors import COLUMNS
from vizinho.formats.source import LINE
from vizinho.formats.workbook.write_workbook import write_workbook

_CHUNK = 1 << 20
_END_OF_STREAM = CONTINUATION + bytes(4)

Frames = Iterator[pl.DataFrame]


def write_table(
    batches: Iterable[pl.DataFrame], dialect: Dialect, metadata: Mapping[str, str] | None = None
) -> Iterator[bytes]:
    """Yield a file piece by piece. Only Parquet keeps `metadata`. For .npy there is `write_npy`."""
    frames = (batch.drop(LINE) if LINE in batch.columns else batch for batch in batches)
    chunks = _write(chain([next(frames, pl.DataFrame())], frames), dialect, metadata)
    return _gzipped(chunks) if dialect.gzip else chunks


def write_npy(values: np.ndarray, dialect: Dialect) -> Iterator[bytes]:
    chunks = iter([npy_bytes(values)])
    return _gzipped(chunks) if dialect.gzip else chunks


def _write(frames: Frames, dialect: Dialect, metadata: Mapping[str, str] | None) -> Iterator[bytes]:
    match dialect.format:
        case "csv":
            return write_delimited(frames, dialect)
        case "json":
            pieces = (frame.write_json()[1:-1].encode() for frame in frames)
            return chain(_json_array(pieces), [b"\n"])
        case "jsonl":
            return (frame.write_ndjson().encode() for frame in frames)
        case "vectors":
            return _raw_vectors(frames)
        case "arrow_stream":
            return _arrow_stream(frames)
        case _:
            return _through_a_file(frames, dialect, dict(metadata or {}))


def _gzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(level=1, wbits=16 + zlib.MAX_WBITS)  # 16 asks for gzip.
    yield from filter(None, map(packer.compress, chunks))
    yield packer.flush()


def _json_array(pieces: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for index, piece in enumerate(filter(None, pieces)):
        yield b"," * bool(index) + piece
    yield b"]"


def _raw_vectors(frames: Frames) -> Iterator[bytes]:
    """Write an array for each column: the features as they come, and the narrow ones after."""
    keys = {column: key for key, column in COLUMNS.items()}
    rest: dict[str, list[bytes]] = {}

    def items(column: pl.Series) -> bytes:
        values = column.to_numpy() if column.dtype == pl.Array else column.to_list()
        return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]

    def features() -> Iterator[bytes]:
        for frame in frames:
            for column in frame:
                if column.name == "features":
                    yield items(column)
                else:
                    rest.setdefault(keys.get(column.name, column.name), []).append(items(column))

    yield b'{"features":'
    yield from _json_array(features())
    for key, pieces in rest.items():
        yield b"," + orjson.dumps(key) + b":"
        yield from _json_array(pieces)
    yield b"}\n"


def _arrow_stream(frames: Frames) -> Iterator[bytes]:
    """Polars writes only whole streams, so join them under the first one's schema message."""
    for index, frame in enumerate(frames):
        if any(isinstance(dtype, pl.Categorical | pl.Enum) for dtype in frame.dtypes):
            frame = frame.cast({pl.Categorical: pl.String, pl.Enum: pl.String})
        stream = frame.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()
        schema_end = 8 + int.from_bytes(stream[4:8], "little")
        yield stream[schema_end if index else 0 : -len(_END_OF_STREAM)]
    yield _END_OF_STREAM


def _through_a_file(frames: Frames, dialect: Dialect, metadata: dict[str, str]) -> Iterator[bytes]:
    """Write a format that ends in an index, with one batch in memory at a time."""
    head = list(islice(frames, 2))
    if len(head) == 1 and dialect.format == "arrow":
        yield head[0].write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
        return
    frames = chain(head, frames)
    with TemporaryDirectory() as folder:
        target = Path(folder, "table")
        if dialect.format == "xlsx":
            write_workbook(frames, dialect, target)
        else:
            parts = [Path(folder, "0")]
            for frame in frames:
                frame.write_ipc(parts[-1])
                parts.append(Path(folder, str(len(parts))))
            table = pl.scan_ipc(parts[:-1], glob=False)
            if dialect.format == "parquet":
                table.sink_parquet(target, metadata=metadata or None)
            else:
                table.sink_ipc(target, compat_level=pl.CompatLevel.oldest())
        with target.open("rb") as file:
            while chunk := file.read(_CHUNK):
                yield chunk
