"""The unpacked size in the messages of Arrow IPC data, which Polars does not show."""

import struct

from vizinho.formats.memory_limit import DeclaredSize

CONTINUATION = b"\xff\xff\xff\xff"
FILE_MAGIC = b"ARROW1"

# Message types and field numbers in Arrow's Message.fbs and File.fbs.
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3
_MESSAGE_TYPE, _MESSAGE_HEADER, _MESSAGE_BODY_BYTES = 1, 2, 3
_BATCH_ROWS, _BATCH_NODES, _BATCH_BUFFERS, _BATCH_COMPRESSION = 0, 1, 2, 3
_DICTIONARY_DATA = 1
_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3

Data = memoryview | bytes


class _Table:
    """A FlatBuffers table."""

    def __init__(self, data: Data, pointer: int) -> None:
        self._data = data
        self._at = self._follow(pointer)
        self._fields = self._at - _unpack("<i", data, self._at)

    def place(self, field: int) -> int:
        """Return where a field is, or 0 if it is absent."""
        slot = 4 + 2 * field
        present = slot < _unpack("<H", self._data, self._fields)
        offset = _unpack("<H", self._data, self._fields + slot) if present else 0
        return offset and self._at + offset

    def number(self, field: int, code: str = "<Q") -> int:
        return _unpack(code, self._data, at) if (at := self.place(field)) else 0

    def table(self, field: int) -> "_Table":
        return _Table(self._data, self.place(field))

    def structs(self, field: int, code: str) -> list[tuple[int, ...]]:
        if not self.place(field):
            return []
        at = self._follow(self.place(field))
        size = _unpack("<I", self._data, at) * struct.calcsize(code)
        return list(struct.iter_unpack(code, self._data[at + 4 : at + 4 + size]))

    def _follow(self, pointer: int) -> int:
        return pointer + _unpack("<I", self._data, pointer)


def arrow_size(data: Data) -> DeclaredSize:
    """Add up what the batches of a file or stream declare."""
    rows = columns = values = nbytes = 0
    for start in _message_starts(data):
        message, body = _message(data, start)
        kind, batch = message.number(_MESSAGE_TYPE, "B"), message.table(_MESSAGE_HEADER)
        if kind == _DICTIONARY_BATCH:
            batch = batch.table(_DICTIONARY_DATA)
        elif kind == _RECORD_BATCH:
            rows += batch.number(_BATCH_ROWS)
        else:
            continue
        nodes = batch.structs(_BATCH_NODES, "<QQ")
        columns = max(columns, len(nodes))
        values += sum(length for length, _ in nodes)
        packed = batch.place(_BATCH_COMPRESSION)
        for offset, length in batch.structs(_BATCH_BUFFERS, "<QQ"):
            # A compressed buffer starts with its unpacked length.
            unpacked = _unpack("<q", data, body + offset) if packed and length else 0
            nbytes += max(length, unpacked)
    return DeclaredSize(rows, columns, values, nbytes)


def _message_starts(data: Data) -> list[int]:
    if data[: len(FILE_MAGIC)] == FILE_MAGIC:
        end = len(data) - len(FILE_MAGIC) - 4
        footer = _Table(data, end - _unpack("<I", data, end))
        fields = (_FOOTER_DICTIONARIES, _FOOTER_BATCHES)
        return [block[0] for field in fields for block in footer.structs(field, "<QQQ")]
    starts, at = [], 0
    while at != len(data) and _unpack("<I", data, at + 4):
        starts.append(at)
        message, body = _message(data, at)
        at = body + message.number(_MESSAGE_BODY_BYTES)
    return starts


def _message(data: Data, start: int) -> tuple[_Table, int]:
    """Return the message at `start`, and where its body begins."""
    return _Table(data, start + 8), start + 8 + _unpack("<I", data, start + 4)


def _unpack(code: str, data: Data, at: int) -> int:
    return int(struct.unpack_from(code, data, at)[0])
