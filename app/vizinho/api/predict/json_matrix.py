"""A large request's instances, read straight into a matrix when they are plain numbers."""

import re
from typing import Any

import numpy as np
import simdjson

from vizinho.arrays import Floats

START = re.compile(rb'[^\[]*"instances"\s*:\s*(?=\[\s*\[\s*[-\d])')
ALL_BUT_STRUCTURE = b"0123456789+-.eE \t\r\n"


def split_matrix(body: bytes) -> tuple[bytes, Floats] | None:
    """Return the body with one empty instance, and the matrix; None for any other kind of body.

    A Python object for each number would cost more than searching a small dataset does.
    """
    found = START.match(body, 0, body.find(b"[") + 64)
    if not found:
        return None
    start, end = found.end(), body.rfind(b"]") + 1
    text = body[start:end]
    structure = text.translate(None, ALL_BUT_STRUCTURE)
    width = structure.find(b"]") - 1
    rows = len(structure) // (width + 2) if width > 0 else 0
    if not rows or structure != b"[" + b",".join([b"[" + b"," * (width - 1) + b"]"] * rows) + b"]":
        return None
    try:
        parsed: Any = simdjson.Parser().parse(text)
        matrix = np.frombuffer(parsed.as_buffer(of_type="d")).reshape(rows, width)
    except (ValueError, RuntimeError):
        return None
    return body[:start] + b"[[]]" + body[end:], matrix
