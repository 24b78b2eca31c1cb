"""Telling data from names and titles, before any column's notation is known."""

import re

from vizinho.cells.numbers import NOTATIONS, number_grammar
from vizinho.cells.quantities import read_quantity

# Digits in groups: dates, times of day and codes such as 10.0.0.1. Only the shape counts, as
# 0000-00-00 is no name either. A date in words is left out: "Jan 2024" often heads a column.
_DIGIT_GROUPS = (
    r"(?i:\d{1,4}[-/.](\d\d?|[a-z]{3})[-/.]\d{1,4}([ t]\d[\d:.+\- apmutcz]*)?)"
    r"|\d\d?:\d\d(:\d\d)?|-?\d+([.,]\d*)*|\d{8}T\d{4,6}Z?"
)
_FIGURE = re.compile("|".join([_DIGIT_GROUPS, *(number_grammar(one).pattern for one in NOTATIONS)]))
# No figure is so long, and long texts then cost nothing to test.
_LONGEST = 64


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a quantity, date or time: like data, and unlike a name."""
    return len(cell) < _LONGEST and (bool(_FIGURE.fullmatch(cell.strip())) or has_unit(cell))


def has_unit(cell: str) -> bool:
    """Whether a cell is like 10 kg or 1h 25m. The unit must be well known, unlike 2024 sales."""
    text = cell.strip()
    if not text.lstrip("-")[:1].isdigit() or _FIGURE.fullmatch(text):
        return False
    quantity = read_quantity(text)
    return quantity is not None and quantity.unit.known


def share_a_unit(cell: str, other: str) -> bool:
    """Whether two cells are amounts of the same thing, be it well known or not: 2 anos, 5 anos."""
    first = read_quantity(cell.strip())
    if first is None or not (first.unit.key and first.unit.certain):
        return False
    second = read_quantity(other.strip())
    return second is not None and second.unit.key == first.unit.key
