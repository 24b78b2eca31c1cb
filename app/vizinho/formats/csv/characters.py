"""Counting and finding characters in megabytes of delimited text."""

import numpy as np

from vizinho.arrays import Ints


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
