"""Which of point and comma is a column's decimal mark."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from vizinho.arrays import Floats
from vizinho.models.options import FileOptions
from vizinho.tables.cells.numbers import Notation, parse_number, quick_integers, quick_numbers
from vizinho.tables.column import Column, Mark
from vizinho.tables.wording import Example

_GLANCE = 4


class Separators:
    """What a column's cells have shown so far about its decimal mark."""

    def __init__(self, thousands: str | None = None) -> None:
        self._point, self._comma = Notation(".", thousands), Notation(",", thousands)
        self.proofs: dict[Mark, Example] = {}
        """For each mark, the first cell that is a number only with that decimal mark."""
        self.doubt: Example | None = None
        """The first cell that is another number with each, such as 1.234."""

    @property
    def proven(self) -> Mark | None:
        """The mark that was proved first."""
        return next(iter(self.proofs), None)

    def see(self, text: str, line: int = 0) -> float | None:
        """Learn from a trimmed cell, and return a value that it may have."""
        point, comma = parse_number(text, self._point), parse_number(text, self._comma)
        if point is None and comma is None:
            return None
        if point is None or comma is None:
            self.proofs.setdefault("," if point is None else ".", Example(line, text))
        elif point != comma:
            self.doubt = self.doubt or Example(line, text)
        return comma if point is None else point

    def glance(self, cells: pl.Series, lines: pl.Series) -> bool:
        """Learn from the first few cells, and tell whether a mark is now proved."""
        if not self.proofs:
            for row, text in enumerate(cells.head(_GLANCE).to_list()):
                if text and not text.isdigit() and not self.proofs:
                    self.see(text.strip(), lines[row])
        return bool(self.proofs)

    def skim(self, cells: pl.Series, lines: pl.Series) -> Floats:
        """Read the cells that can teach nothing more. Those left as NaN are for `see`."""
        if self.glance(cells, lines):
            return quick_numbers(cells, self._point if self.proven == "." else self._comma)
        return quick_integers(cells)


def stated_decimal(options: FileOptions) -> Mark | None:
    """Return the decimal mark that the options give or imply."""
    if options.decimal:
        return "," if options.decimal == "," else "."
    implied: dict[str | None, Mark] = {".": ",", ",": "."}
    return implied.get(options.thousands)


def file_decimal(marks: Iterable[Mark | None]) -> Mark | None:
    """Return the decimal mark that most of a file's number columns prove, if any does."""
    votes = Counter(marks)
    if not votes["."] and not votes[","]:
        return None
    return "." if votes["."] > votes[","] else ","


def customary_decimal(doubt: str, stored: Column | None, delimiter: str | None) -> Mark | None:
    """Return the mark for a cell like 1.234 when its file proves none; None if it is unsafe."""
    if stored is None or stored.decimal == ".":
        # Semicolons hint at decimal commas, but too weakly to divide a value by a thousand.
        return None if "," in doubt and delimiter == ";" else "."
    return "," if "," in doubt or stored.grouped else None


def undecided(doubt: str) -> str:
    """Return why a cell like 1.234 cannot be read."""
    return f"could have decimals or thousands: its {'comma' if ',' in doubt else 'point'} fits both"
