"""The cells of a file that do not fit their number or date column, gathered for one message."""

from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.names import SHOWN, quoted
from vizinho.tables.convert.cell_reader import Stray
from vizinho.tables.evidence import cell_refusal

# Keeps the message of a very wide table to a few screens.
_MOST_COLUMNS = 30


@dataclass
class _ColumnStrays:
    problem: str
    """Why the first does not fit."""
    count: int = 0
    lines: dict[str, int] = field(default_factory=dict)
    """The first line of each of the first few texts."""
    has_others: bool = False


class Strays:
    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._columns: dict[str, _ColumnStrays] = {}

    def __bool__(self) -> bool:
        return bool(self._columns)

    def add(self, column: str, strays: list[Stray], lines: pl.Series) -> None:
        for stray in strays:
            known = self._columns.setdefault(column, _ColumnStrays(stray.problem))
            known.count += stray.cells
            text = quoted(stray.value)
            if len(known.lines) < 2 * SHOWN:
                known.lines.setdefault(text, lines[stray.row])
            known.has_others |= text not in known.lines

    def refusal(self, targets: Collection[str], *, is_upload: bool) -> InvalidInputError:
        """Return the error that lists them all, and the ways past it."""
        name, first = next(iter(self._columns.items()))
        listing = f" {self._listing('do not fit')}." if self._count() > 1 else ""
        them = "them" if listing else "it"
        advice = f"Correct {them}, or pass strays=missing to count {them} as missing"
        if is_upload and name in targets:
            advice += "; task=classification keeps the column as text"
        elif is_upload:
            advice += f"; categorical={name} or ignore={name} keeps the column as text"
        line = next(iter(first.lines.values()))
        return cell_refusal(self._unit, line, name, f"{first.problem}.{listing} {advice}")

    def note(self) -> str:
        return self._listing(
            f"did not fit and {'was' if self._count() == 1 else 'were'} read as missing"
        )

    def _count(self) -> int:
        return sum(column.count for column in self._columns.values())

    def _listing(self, verb: str) -> str:
        parts = []
        for name, column in list(self._columns.items())[:_MOST_COLUMNS]:
            cells = [f"{text} ({self._unit} {line})" for text, line in column.lines.items()]
            others = " and others" if column.has_others else ""
            parts.append(f"{column.count:,} in {quoted(name)}: {', '.join(cells)}{others}")
        if (more := len(self._columns) - _MOST_COLUMNS) > 0:
            parts.append(f"and some in {more:,} more columns")
        return f"{self._count():,} cell{'s' * (self._count() > 1)} {verb}. {'; '.join(parts)}"
