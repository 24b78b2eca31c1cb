"""Which of point and comma is a column's decimal mark."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from vizinho.arrays import Floats
from vizinho.cells.numbers import DecimalMark, Notation, parse_number, quick_integers, quick_numbers
from vizinho.models.options import FileOptions
from vizinho.tables.column import Column
from vizinho.tables.location import LocatedCell

# A column of fractions nearly always proves its mark at once; more cells would slow wide tables.
_HEAD_CELLS = 4


class DecimalDetector:
    """What a column's cells have shown so far about its decimal mark."""

    def __init__(self, thousands: str | None = None) -> None:
        self._point, self._comma = Notation(".", thousands), Notation(",", thousands)
        self.evidence: dict[DecimalMark, LocatedCell] = {}
        """For each mark, the first cell that is a number only with that decimal mark."""
        self.ambiguous: LocatedCell | None = None
        """The first cell that is another number with each, such as 1.234."""

    @property
    def proven(self) -> DecimalMark | None:
        """The mark that was proved first."""
        return next(iter(self.evidence), None)

    def observe(self, text: str, line: int = 0) -> float | None:
        """Record what a trimmed cell proves, and return a value that it may have."""
        point, comma = parse_number(text, self._point), parse_number(text, self._comma)
        if point is None and comma is None:
            return None
        if point is None or comma is None:
            self.evidence.setdefault("," if point is None else ".", LocatedCell(line, text))
        elif point != comma:
            self.ambiguous = self.ambiguous or LocatedCell(line, text)
        return comma if point is None else point

    def observe_head(self, cells: pl.Series, lines: pl.Series) -> bool:
        """Observe the first few cells, and tell whether one of them proves a mark."""
        if not self.evidence:
            for row, text in enumerate(cells.head(_HEAD_CELLS).to_list()):
                if text and not text.isdigit() and not self.evidence:
                    self.observe(text.strip(), lines[row])
        return bool(self.evidence)

    def read_in_bulk(self, cells: pl.Series, lines: pl.Series) -> Floats:
        """Read the cells that add no evidence. Those left as NaN are for `observe`."""
        if self.observe_head(cells, lines):
            return quick_numbers(cells, self._point if self.proven == "." else self._comma)
        return quick_integers(cells)


def stated_decimal(options: FileOptions) -> DecimalMark | None:
    """Return the decimal mark that the options give or imply."""
    if options.decimal:
        return "," if options.decimal == "," else "."
    implied: dict[str | None, DecimalMark] = {".": ",", ",": "."}
    return implied.get(options.thousands)


def file_decimal(marks: Iterable[DecimalMark | None]) -> DecimalMark | None:
    """Return the decimal mark that most of a file's number columns prove, if any does."""
    votes = Counter(marks)
    if not votes["."] and not votes[","]:
        return None
    return "." if votes["."] > votes[","] else ","


def default_decimal(text: str, stored: Column | None, delimiter: str | None) -> DecimalMark | None:
    """Return the mark for a cell like 1.234 when its file proves none; None if it is unsafe."""
    if stored is None or stored.decimal == ".":
        # Semicolons hint at decimal commas, but too weakly to divide a value by a thousand.
        return None if "," in text and delimiter == ";" else "."
    return "," if "," in text or stored.grouped else None


def ambiguous_number(text: str) -> str:
    """Return why a cell like 1.234 cannot be read."""
    return f"could have decimals or thousands: its {'comma' if ',' in text else 'point'} fits both"
