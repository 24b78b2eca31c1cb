"""The unpacked size in a Parquet file's footer, which Polars does not show."""

import io
from pathlib import Path
from typing import Any

from vizinho.formats.memory_limit import DeclaredSize

# Field numbers in parquet.thrift.
_ROW_GROUPS, _COLUMNS, _GROUP_ROWS, _COLUMN_METADATA = 4, 1, 3, 3
_ENCODINGS, _DELTA_BYTE_ARRAY = 2, 7
_VALUES, _UNCOMPRESSED_BYTES, _SIZE_STATISTICS, _TEXT_BYTES = 5, 6, 16, 1
# Type codes of Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = *range(1, 11), 12


def parquet_size(path: Path) -> DeclaredSize:
    """Add up what the row groups declare."""
    with path.open("rb") as file:
        end = file.seek(-8, io.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(end - length)
        groups = _read_struct(io.BytesIO(file.read(length))).get(_ROW_GROUPS, [])
    chunks = [column[_COLUMN_METADATA] for group in groups for column in group[_COLUMNS]]
    texts = [dict(chunk.get(_SIZE_STATISTICS, {})).get(_TEXT_BYTES, 0) for chunk in chunks]
    deltas = [chunk for chunk in chunks if _DELTA_BYTE_ARRAY in chunk[_ENCODINGS]]
    return DeclaredSize(
        rows=sum(abs(group[_GROUP_ROWS]) for group in groups),
        columns=len(chunks) // max(1, len(groups)),
        values=sum(abs(chunk[_VALUES]) for chunk in chunks),
        nbytes=sum(map(max, texts, (chunk[_UNCOMPRESSED_BYTES] for chunk in chunks))),
        max_text_bytes=sum(abs(chunk[_VALUES] * chunk[_UNCOMPRESSED_BYTES]) for chunk in deltas),
    )


def _read_struct(data: io.BytesIO) -> dict[int, Any]:
    fields, number = {}, 0
    while tag := data.read(1)[0]:
        step, kind = divmod(tag, 16)
        number = number + step if step else _read_value(data, _I16)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _read_value(data, kind)
    return fields


def _read_value(data: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        zigzag = _read_varint(data)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        return _read_struct(data)
    if kind == _BINARY:
        return data.read(_read_varint(data))
    if kind in (_LIST, _SET):
        count, item = divmod(data.read(1)[0], 16)
        count = _read_varint(data) if count == 15 else count
        return [_read_value(data, item) for _ in range(count)]
    return data.read({_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind])[0]


def _read_varint(data: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = data.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            break
    return value
