"""The cells that settle how a column is read, and the refusal that points at one."""

from typing import Generic, NamedTuple, TypeVar

from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted

Reading = TypeVar("Reading", bound=str)


class LocatedCell(NamedTuple):
    line: int
    text: str


class Evidence(Generic[Reading]):
    """Which of two readings a column's cells have proved so far."""

    def __init__(self, first: Reading, second: Reading) -> None:
        self._readings = first, second
        self.proofs: dict[Reading, LocatedCell] = {}
        """For each reading, the first cell that only it can read."""
        self.ambiguous: LocatedCell | None = None
        """The first cell that has another value in each, such as 1.234 or 01/02/2024."""

    @property
    def proven(self) -> Reading | None:
        """The reading that was proved first."""
        return next(iter(self.proofs), None)

    def record(self, text: str, line: int, first: object, second: object) -> None:
        """Take a cell's value in each reading: None where it has none."""
        if first == second:
            return
        if first is None or second is None:
            self.proofs.setdefault(self._readings[first is None], LocatedCell(line, text))
        else:
            self.ambiguous = self.ambiguous or LocatedCell(line, text)


def cell_refusal(unit: str, line: int, column: str, problem: str) -> InvalidInputError:
    return InvalidInputError(f"{unit.capitalize()} {line}, column {quoted(column)}: {problem}")
