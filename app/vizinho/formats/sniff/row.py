"""A row of a text file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vizinho.cells.figures import is_figure
from vizinho.cells.missing import Missing
from vizinho.cells.numbers import INFINITY

_MISSING = Missing()
_STARTS_WITH_A_DIGIT = re.compile(r"\W*\d")


class Row(NamedTuple):
    """The cells that start on a line."""

    line: int
    cells: list[str]
    span: int = 1
    """How many lines it takes."""

    def filled(self) -> list[str]:
        """Return the cells that are not blank, trimmed."""
        return [text for cell in self.cells if (text := cell.strip())]

    def has_text(self) -> bool:
        return any(map(str.strip, self.cells))

    def is_comment(self) -> bool:
        return bool(self.cells) and self.cells[0].lstrip().startswith(("#", "//"))

    def is_comment_only(self) -> bool:
        """Whether it starts as a comment does, and has no figures after that as data would."""
        return self.is_comment() and not any(map(is_figure, self.cells[1:]))


def usual_width(rows: Sequence[Row]) -> int:
    """Return the number of cells in the table's rows, as against those of titles and notes."""
    counts = Counter(len(row.cells) for row in rows if not row.is_comment())
    counts = counts or Counter(len(row.cells) for row in rows)
    # A width seen once is a stray row's, unless all are. Of the rest, the one with most cells wins.
    widths = [width for width, count in counts.items() if count > 1 and width > 1] or list(counts)
    usual = max(widths, key=lambda width: counts[width] * width, default=0)
    # However many lines of titles there are, they all come before the table's wider rows.
    last = max((row.line for row in rows if len(row.cells) == usual), default=0)
    widest = max(widths, default=0)
    return widest if all(row.line > last for row in rows if len(row.cells) == widest) else usual


def is_no_value(text: str) -> bool:
    """Whether a cell is neither a name nor a figure: a missing marker, a filler or infinity."""
    return _MISSING.value(text) or not text.strip("-?.") or INFINITY.fullmatch(text) is not None


def is_word(text: str) -> bool:
    """Whether a trimmed cell could be no value of a number or date column, not even `2 kg`."""
    return not (_STARTS_WITH_A_DIGIT.match(text) or is_no_value(text) or is_figure(text))


def column_values(rows: Sequence[Row], position: int) -> list[str]:
    cells = (row.cells[position].strip() for row in rows if position < len(row.cells))
    return [cell for cell in cells if not is_no_value(cell)]
