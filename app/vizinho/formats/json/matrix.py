"""A JSON array of rows of numbers, read into a matrix with few Python objects alive at once."""

import io
import struct
from itertools import starmap
from typing import BinaryIO

import numpy as np
import orjson

from vizinho.arrays import Floats
from vizinho.formats.json.scanner import PARSED_OVERHEAD
from vizinho.formats.memory_limit import MemoryLimit

# A piece's objects stay in the CPU's cache, and orjson holds the GIL for under a millisecond.
_PIECE = 32 << 10


def read_matrix(file: BinaryIO, limit: MemoryLimit | None = None) -> Floats | None:
    """Read a JSON object's array from just inside its opening bracket, and stop just after it.

    Return None unless it holds rows of finite numbers, all of one length.
    """
    numbers, width = bytearray(), 0
    # Each piece begins with the bracket that closed the row before, and so with an empty row.
    text = b"],"
    while piece := file.read(max(_PIECE, len(text))):
        if limit:
            limit.check(len(numbers) + len(text) * PARSED_OVERHEAD, "The raw vectors")
        text += piece
        # The array ends before the object's next key, or before the object does.
        inside = text.partition(b'"')[0].partition(b"}")[0]
        cut = inside.rfind(b"]")
        whole_rows = inside[:cut]
        is_last = whole_rows.rstrip().endswith(b"]")
        # struct refuses every other value that is no number, but would take true and false.
        if b"t" in whole_rows or b"f" in whole_rows or (len(inside) < len(text) and not is_last):
            return None
        try:
            rows = orjson.loads(b"[[%b%b" % (whole_rows, b"]" if is_last else b"]]"))[1:]
            width = width or (len(rows[0]) if rows else 0)
            if rows and not width:
                return None
            numbers += b"".join(starmap(struct.Struct(f"{width}d").pack, rows))
        except (orjson.JSONDecodeError, struct.error, TypeError):
            return None
        if is_last:
            file.seek(cut + 1 - len(text), io.SEEK_CUR)
            return np.frombuffer(numbers).reshape(-1, width)
        text = text[cut:]
    return None
