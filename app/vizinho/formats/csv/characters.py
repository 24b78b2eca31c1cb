"""Counting and finding characters in megabytes of delimited text."""

import numpy as np

from vizinho.arrays import Ints

# Small enough for a piece's masks to stay in the processor's cache.
_PIECE_BYTES = 1 << 17


def count_bytes(block: bytes, character: str) -> int:
    """Count a character, several times faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def find_bytes(block: bytes, character: str) -> Ints:
    return np.flatnonzero(np.frombuffer(block, np.uint8) == ord(character))


def count_unquoted(block: bytes, character: str, quotes: Ints) -> int:
    """Count a character outside the pairs of `quotes`."""
    if not len(quotes):
        return count_bytes(block, character)
    places = find_bytes(block, character)
    before = np.searchsorted(places, quotes)
    return len(places) - int((before[1::2] - before[::2]).sum())


def has_odd_quote(quotes: Ints, block: bytes, delimiter: str) -> bool:
    """Whether a quote stands anywhere but at the edge of a cell, or doubled inside one."""
    text = np.frombuffer(block, np.uint8)
    if len(quotes) % 2:
        return True
    edges = f'"\r\n{delimiter}'.encode()
    # A block ends in a line feed, which is also what index -1 finds before a quote at its start.
    outside = text[quotes[::2] - 1], text[1:][quotes[1::2]]
    return any(side.tobytes().translate(None, edges) for side in outside)


def has_padded_integer(block: bytes, delimiter: str) -> bool:
    """Tell whether some cell may start as 007 or +44 does, which no number gives back."""
    starts = np.frombuffer(f'{delimiter}\n" '.encode(), np.uint8)
    for offset in range(0, len(block), _PIECE_BYTES):
        # A piece has two bytes of its neighbour before it, and one after.
        piece = block[max(0, offset - 2) : offset + _PIECE_BYTES + 1]
        text = np.frombuffer(piece if offset else b"\n\n" + piece, np.uint8)
        is_digit = text - np.uint8(ord("0")) < 10
        leads = text[2:-1] == ord("0")
        if b"+" in piece:
            leads |= text[2:-1] == ord("+")
        at = np.flatnonzero(leads & is_digit[3:] & ~is_digit[1:-2])
        before = np.where(text[at + 1] == ord("-"), text[at], text[at + 1])
        if len(at) and np.isin(before, starts).any():
            return True
    return False
