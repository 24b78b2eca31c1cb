"""Pointing at a cell of a file, in a note or a refusal."""

from typing import NamedTuple

from vizinho.formats.names import quoted


class LocatedCell(NamedTuple):
    """A cell to point at, and its line in the file."""

    line: int
    text: str


def place(unit: str, line: int, column: str) -> str:
    """Return the opening of a message about one cell."""
    return f"{unit.capitalize()} {line}, column {quoted(column)}"
