"""A large request's instances, read straight into a matrix when they are plain numbers."""

import io
import re

from vizinho.arrays import Floats
from vizinho.formats.json.matrix import read_matrix

_START = re.compile(rb'[^\[]*"instances"\s*:\s*\[')


def split_matrix(body: bytes) -> tuple[bytes, Floats] | None:
    """Return the body with one empty instance, and the matrix; None for any other kind of body.

    Validating a Python object for each number would cost more than searching a small dataset does.
    """
    found = _START.match(body, 0, body.find(b"[") + 1)
    if not found:
        return None
    file = io.BytesIO(body)
    file.seek(found.end())
    matrix = read_matrix(file)
    # With a second array in the body, this one might not be the request's own `instances`.
    if matrix is None or b"]" in (rest := file.read()):
        return None
    return found[0] + b"[]]" + rest, matrix
