"""Phrases that notes and refusals share."""

from typing import NamedTuple

from vizinho.formats.names import quoted


class Example(NamedTuple):
    """A cell to point at, and its line in the file."""

    line: int
    text: str


def place(unit: str, line: int, column: str) -> str:
    """Return the opening of a message about one cell."""
    return f"{unit.capitalize()} {line}, column {quoted(column)}"
