"""Phrases that notes and refusals share."""

from collections.abc import Sequence
from typing import NamedTuple

SHOWN = 5
_LONGEST = 60


class Example(NamedTuple):
    """A cell to point at, and its line in the file."""

    line: int
    text: str


def quoted(value: object) -> str:
    """Return a user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def listed(values: Sequence[object], total: int | None = None, most: int = SHOWN) -> str:
    """Return the first few values, and how many more there are."""
    shown = values[:most]
    more = (len(values) if total is None else total) - len(shown)
    return ", ".join(map(quoted, shown)) + (f" and {more:,} more" if more else "")


def place(unit: str, line: int, column: str) -> str:
    """Return the opening of a message about one cell."""
    return f"{unit.capitalize()} {line}, column {quoted(column)}"
