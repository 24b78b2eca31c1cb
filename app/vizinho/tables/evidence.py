"""Pointing at one cell of a file."""

from typing import NamedTuple

from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted


class LocatedCell(NamedTuple):
    line: int
    text: str


def cell_refusal(unit: str, line: int, column: str, problem: str) -> InvalidInputError:
    return InvalidInputError(f"{unit.capitalize()} {line}, column {quoted(column)}: {problem}")
