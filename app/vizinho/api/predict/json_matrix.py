"""A large request's instances, read straight into a matrix when they are plain numbers."""

import io
import re
import sys

from vizinho.api.large_json import LIST_BYTES
from vizinho.arrays import Floats
from vizinho.errors import TooLargeError
from vizinho.formats.json.matrix import read_matrix
from vizinho.formats.memory_limit import MemoryLimit

_START = re.compile(rb'[^\[]*"instances"\s*:\s*\[')
# A row is parsed in one go, so a far longer one is left to the reading that counts its values.
_LONGEST_ROW = 2**17


def split_matrix(body: bytes, max_bytes: int = sys.maxsize) -> tuple[bytes, Floats] | None:
    """Return the body with one empty instance, and the matrix; None for any other kind of body.

    Validating a Python object for each number would cost more than searching a small dataset does.
    """
    found = _START.match(body, 0, body.find(b"[", 0, _LONGEST_ROW) + 1)
    windows = range(0, len(body) - _LONGEST_ROW, _LONGEST_ROW)
    if not found or any(body.find(b"]", at, at + _LONGEST_ROW) < 0 for at in windows):
        return None
    # Rows take time to parse however short they are, so they are bounded as other instances are.
    if len(body) > (most := max_bytes // LIST_BYTES) and body.count(b"[") > most:
        return None
    file = io.BytesIO(body)
    file.seek(found.end())
    try:
        matrix = read_matrix(file, MemoryLimit(max_bytes))
    except TooLargeError:
        return None
    # With a second array in the body, this one might not be the request's own `instances`.
    if matrix is None or b"]" in (rest := file.read()):
        return None
    return found[0] + b"[]]" + rest, matrix
