"""JSON bodies that are measured before they are parsed, and whose long arrays are parsed in pieces.

A parser holds the GIL, and makes up to 70 bytes of objects from each byte that it is given.
"""

import re
import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from vizinho.api.bodies import MAX_PART_BYTES, MAX_VALUES, Parsed, parse_json, too_large_a_part
from vizinho.cancellation import stop_if_abandoned
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.settings import Settings

# About a millisecond of parsing.
PIECE_BYTES = 2**16
# A tensor takes eight values to describe, so more than this are past `MAX_VALUES` anyway.
MAX_ARRAYS = MAX_VALUES // 8
# CPython's sizes, rounded up: a list, a small dict, a number with its place, and half a string.
LIST_BYTES, DICT_BYTES, VALUE_BYTES, QUOTE_BYTES = 80, 200, 40, 28

# The bytes that give JSON its structure, numbered from 1, and what each one does.
_MARKS = b'",[{]}'
_QUOTE, _COMMA = 1, 2
_NUMBERS = bytes(_MARKS.find(byte) + 1 for byte in range(256))
_NESTING = np.array([0, 0, 0, 1, 1, -1, -1], np.int8)
_COSTS = np.array([0, QUOTE_BYTES, VALUE_BYTES, LIST_BYTES, DICT_BYTES, 0, 0])


class _Piece(NamedTuple):
    """Whole items of an array, between two of its commas or brackets."""

    start: int
    stop: int
    nbytes: int
    """About what they take once parsed."""


def check_parsed_size(nbytes: int, limits: Settings) -> None:
    if nbytes > limits.max_parsed_bytes:
        raise TooLargeError(
            f"Once parsed, the body would take over {limits.max_parsed_bytes:,} bytes, a quarter "
            "of `max_request_memory`. Send fewer instances at a time, or score them as a file."
        )


def itself(parsed: Parsed) -> list[Parsed]:
    return [parsed]


def parse_large_json(
    model: type[Parsed], body: bytes, key: str, holders: Callable[[Parsed], list[Any]],
    limits: Settings,
) -> Parsed:  # fmt: skip
    """As `parse_json`, where the field `key` of each of the model's `holders` may be long."""
    if len(body) <= PIECE_BYTES:
        return parse_json(model, body)
    # The runs of blanks are bounded because a search, too, holds the GIL.
    opening = re.compile(rb'"%b"\s{0,99}+:\s{0,99}+\[(?=\s{0,99}+[^\s\]])' % key.encode())
    # A token that no caller can guess stands in for each array while the rest is validated.
    arrays: dict[str, list[_Piece]] = {}
    prefix, rest, at, nbytes = secrets.token_hex(4), [], 0, 0
    while len(arrays) < MAX_ARRAYS and (found := opening.search(body, at)):
        token = f"{prefix}{len(arrays)}"
        rest += [body[at : found.end()], b'"%b"' % token.encode()]
        pieces = arrays[token] = []
        for piece in _pieces(body, found.end()):
            pieces.append(piece)
            check_parsed_size(nbytes := nbytes + piece.nbytes, limits)
        at = pieces[-1].stop
    parsed = parse_json(model, b"".join([*rest, body[at:]]))
    held = [items for holder in holders(parsed) if (items := getattr(holder, key))]
    if [items[0] for items in held] != list(arrays):
        # The key is also a column in `where`, or is repeated, or is spelled with an escape.
        return parse_json(model, body)
    for items in held:
        for piece in arrays[items.pop()]:
            items += _items(body, piece)
    return parsed


def _pieces(body: bytes, start: int) -> Iterator[_Piece]:
    """Cut the array that has just been opened, without making an object of anything in it."""
    # Beginning small keeps a body of many short arrays quick.
    size, is_last = 2**8, False
    while not is_last:
        stop_if_abandoned()
        text = body[start : start + size]
        plain = text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text
        numbered = np.frombuffer(plain.translate(_NUMBERS), np.uint8)
        (places,) = numbered.astype(np.bool_).nonzero()
        marks = numbered[places]
        is_quote = marks == _QUOTE
        marks *= is_quote | ~np.logical_xor.accumulate(is_quote)  # Not those inside a string.
        depths = _NESTING.take(marks).cumsum()
        ends, commas = np.flatnonzero(depths < 0), np.flatnonzero((marks == _COMMA) & (depths == 0))
        if not (len(ends) or len(commas)):
            if start + size >= len(body):
                raise _not_json(f"the array that reaches byte {start:,} is never closed")
            if (size := 2 * size) > MAX_PART_BYTES or np.count_nonzero(marks) > 6 * MAX_VALUES:
                raise too_large_a_part()  # A value has up to six marks, with its key.
            continue
        is_last = bool(len(ends))
        last = ends[0] if is_last else commas[-1]
        counts, length = np.bincount(marks[: last + 1], minlength=len(_COSTS)), int(places[last])
        if counts[_COMMA:-2].sum() > MAX_VALUES:
            raise too_large_a_part()
        yield _Piece(start, start + length, int(counts @ _COSTS) + _text_bytes(text[:length]))
        start, size = start + length + 1, min(4 * size, PIECE_BYTES)


def _text_bytes(text: bytes) -> int:
    """One character past U+FFFF makes Python keep each of a string's in four bytes."""
    is_wide = b"\\ud" in text or b"\\uD" in text if b"\\" in text else False
    return len(text) * (4 if is_wide or not text.isascii() else 1)


def _items(body: bytes, piece: _Piece) -> list[Any]:
    stop_if_abandoned()
    try:
        items: list[Any] = from_json(b"[%b]" % body[piece.start : piece.stop])
    except ValueError as error:
        raise _not_json(f"{error}, counted from byte {piece.start:,}") from None
    if not items:
        raise _not_json(f"expected a value at byte {piece.stop:,}")
    return items


def _not_json(problem: str) -> InvalidInputError:
    return InvalidInputError(f"The body: Invalid JSON: {problem}.", "#")
