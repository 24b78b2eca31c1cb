"""Which of point and comma is a column's decimal mark."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from vizinho.arrays import Floats
from vizinho.cells.numbers import DecimalMark, Notation, parse_number, quick_integers, quick_numbers
from vizinho.models.options import FileOptions
from vizinho.tables.column import Column
from vizinho.tables.evidence import Evidence

# A column of fractions nearly always proves its mark at once; more cells would slow wide tables.
_HEAD_CELLS = 4


class DecimalDetector(Evidence[DecimalMark]):
    """What a column's cells have shown so far about its decimal mark."""

    def __init__(self, thousands: str | None = None) -> None:
        self.thousands = thousands
        self._point, self._comma = Notation(".", thousands), Notation(",", thousands)
        super().__init__(".", ",")

    def observe(self, text: str, line: int = 0) -> float | None:
        """Record what a trimmed cell proves, and return a value that it may have."""
        point, comma = parse_number(text, self._point), parse_number(text, self._comma)
        self.record(text, line, point, comma)
        return comma if point is None else point

    def observe_head(self, cells: pl.Series, lines: pl.Series) -> bool:
        """Observe the first few cells, and tell whether one of them proves a mark."""
        for row, text in enumerate([] if self.proofs else cells.head(_HEAD_CELLS).to_list()):
            if text and not text.isdigit() and not self.proofs:
                self.observe(text.strip(), lines[row])
        return bool(self.proofs)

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
