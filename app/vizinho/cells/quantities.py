"""A number with all that its cell shows: its marks and its unit. Singly, or a column at once."""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints, Mask
from vizinho.cells.dates import without_day
from vizinho.cells.durations import parse_duration, quick_durations
from vizinho.cells.numbers import INFINITY, TO_ASCII, DecimalMark, Notation, plain_digits
from vizinho.cells.units import CLOCKS, DATED_CLOCK, ELAPSED, NO_UNIT, SHORT_CLOCK, Unit, split_unit

Codes = NDArray[np.int8]


class Marks(IntEnum):
    """What the points and commas in a number show."""

    NONE = 0
    POINT = 1  # 1.5
    COMMA = 2  # 1,5
    POINT_GROUPED = 3  # 1,234.5 and 1,234,567
    COMMA_GROUPED = 4  # 1.234,5 and 1.234.567
    POINT_AMBIGUOUS = 5  # 1.234
    COMMA_AMBIGUOUS = 6  # 1,234

    @property
    def decimal(self) -> DecimalMark:
        """The decimal mark with which the cell was read."""
        return "." if self % 2 else ","

    @property
    def ambiguous(self) -> bool:
        return self >= Marks.POINT_AMBIGUOUS


_MARKS = list(Marks)
TYPED_MARKS = frozenset((Marks.POINT, Marks.POINT_AMBIGUOUS))
"""Those of a typed number that was spelled out to share a column with text."""


class Quantity(NamedTuple):
    digits: str
    """As Python writes numbers. An ambiguous mark is taken to mark decimals."""
    marks: Marks = Marks.NONE
    unit: Unit = NO_UNIT


class Quantities(NamedTuple):
    """The cells of a column. Those whose value is NaN are left for `read_quantity`."""

    values: Floats
    marks: Codes
    unit_codes: Codes
    units: list[Unit]

    def by_marks(self) -> list[tuple[Marks, Mask]]:
        """Return each way in which some cells are marked, and which cells those are."""
        found = (
            (_MARKS[code], self.marks == code) for code in range(1, self.marks.max(initial=0) + 1)
        )
        return [(marks, alike) for marks, alike in found if alike.any()]


# Up to about these many cells, Python is quicker than Polars at casting, at matching a pattern,
# and at finding marks.
_FEW_TO_CAST, _FEW_TO_MATCH, _FEW_MARKS = 8, 32, 500
_MOST_UNITS = np.iinfo(np.int8).max
# This runs in both Python and Polars.
_AMBIGUOUS = "^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_IS_AMBIGUOUS = re.compile(_AMBIGUOUS).match
_IS_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?").fullmatch
_IS_SHORT_CLOCK = re.compile(r"-?\d+:\d\d").fullmatch
# No quantity is so long, and long texts then cost nothing to test.
_LONGEST = 400


def read_quantity(text: str, thousands: str | None = None) -> Quantity | None:
    """Read a trimmed cell alone. `thousands` are the only marks allowed between thousands."""
    if _IS_PLAIN(text):
        return Quantity(text, _marks(text, ".", thousands))
    if len(text) > _LONGEST:
        return None
    text = text if text.isascii() else text.translate(TO_ASCII)
    if (seconds := parse_duration(text)) is not None:
        return Quantity(repr(seconds), unit=SHORT_CLOCK if _IS_SHORT_CLOCK(text) else ELAPSED)
    if ":" in text and (seconds := parse_duration(without_day(text) or "")) is not None:
        return Quantity(repr(seconds), unit=DATED_CLOCK)
    number, unit = split_unit(text)
    # The last mark is tried as the decimal one first, which is how an ambiguous cell is read.
    order: tuple[DecimalMark, ...] = (
        (",", ".") if number.rfind(",") > number.rfind(".") else (".", ",")
    )
    for decimal in order if "," in number or "." in number else order[:1]:
        if digits := plain_digits(number, Notation(decimal, thousands)):
            return Quantity(digits, _marks(number, decimal, thousands), unit)
    return Quantity(text) if INFINITY.fullmatch(text) else None


def _marks(number: str, decimal: DecimalMark, thousands: str | None) -> Marks:
    is_point = decimal == "."
    if ("," if is_point else ".") in number:
        return Marks.POINT_GROUPED if is_point else Marks.COMMA_GROUPED
    if decimal not in number:
        return Marks.NONE
    if _IS_AMBIGUOUS(number) and (thousands is None or decimal in thousands):
        return Marks.POINT_AMBIGUOUS if is_point else Marks.COMMA_AMBIGUOUS
    return Marks.POINT if is_point else Marks.COMMA


def first_ambiguous(cells: pl.Series) -> str | None:
    """Return the first cell like 1.234 in a text column of bare numbers."""
    if len(cells) > _FEW_MARKS:
        matches = cells.str.contains(_AMBIGUOUS)
        return cells.filter(matches)[0] if matches.any() else None
    return next(filter(_IS_AMBIGUOUS, filter(None, cells.to_list())), None)


def quick_quantities(cells: pl.Series, thousands: str | None = None) -> Quantities:
    """Read most cells of a text column at once, each as `read_quantity` would."""
    marks, codes = np.zeros((2, len(cells)), np.int8)
    read = Quantities(np.full(len(cells), np.nan), marks, codes, [NO_UNIT])
    if len(cells) <= _FEW_TO_CAST or _read_bare(cells, thousands, read) <= _FEW_TO_MATCH:
        return read
    cells = cells.str.strip_chars()
    rows = np.flatnonzero(np.isnan(read.values) & cells.is_not_null().to_numpy())
    sample = set(cells.gather(rows[:: len(rows) // _FEW_TO_MATCH]))
    units = {found.unit for text in sample if (found := read_quantity(text, thousands))}
    if units & {SHORT_CLOCK, ELAPSED}:
        clocks = cells.gather(rows)
        read.values[rows] = quick_durations(clocks)
        codes[rows] = clocks.str.count_matches(":", literal=True).clip(0, 2).to_numpy()
        read.units.extend((SHORT_CLOCK, ELAPSED))
    elif any(unit.certain for unit in units):
        _read_by_shape(cells.gather(rows), rows, thousands, read)
    return read


def _read_bare(cells: pl.Series, thousands: str | None, read: Quantities) -> int:
    """Read the cells with nothing but digits, a sign and one mark. Return how many are left."""
    values = cells.cast(pl.Float64, strict=False)
    marks: int | Ints = Marks.POINT.value
    if values.null_count() - cells.null_count() > _FEW_TO_MATCH:
        cells = cells.str.strip_chars()
        marks = marks + cells.str.contains(",", literal=True).fill_null(False).to_numpy()
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    read.values[:] = values.to_numpy()
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() > values.null_count():
        marked = np.isnan(integers.to_numpy()) & ~np.isnan(read.values)
        read.marks[:] = marked * marks
        # Only a number that could be 1.234, 1e3 or 1e-05 needs a look at its text.
        with np.errstate(over="ignore", invalid="ignore"):
            thousandths = np.abs(read.values) * 1000
            plain = (np.abs(thousandths - np.round(thousandths)) > 1e-6) & (thousandths > 1)
        if (doubted := marked & ~plain).any():
            texts = cells.filter(pl.Series(doubted))
            read.marks[doubted] = _bare_marks(texts, read.marks[doubted], thousands)
    return values.null_count() - cells.null_count()


def _bare_marks(cells: pl.Series, marks: Codes, thousands: str | None) -> Codes:
    """Correct the marks of cells that were all taken to have decimals."""
    if len(cells) <= _FEW_MARKS:
        texts = cells.to_list()
        return np.array([_marks(text, "," if "," in text else ".", thousands) for text in texts])
    ambiguous = cells.str.contains(_AMBIGUOUS).to_numpy()
    if thousands is not None:
        ambiguous = ambiguous & np.where(marks == Marks.POINT, "." in thousands, "," in thousands)
    marks[~cells.str.contains("[.,]").to_numpy()] = Marks.NONE
    marks[ambiguous] += Marks.POINT_AMBIGUOUS - Marks.POINT
    return marks


def _read_by_shape(cells: pl.Series, rows: Ints, thousands: str | None, read: Quantities) -> None:
    """Cells that differ only in their digits are read alike, so one of each shape is parsed."""
    plain = cells.str.replace_many(["m2", "m3"], ["m²", "m³"])
    shapes = pl.DataFrame(
        {
            "shape": plain.str.replace_many(list("123456789"), ["0"] * 9),
            "leading_zero": plain.str.contains("^[^0-9]*0"),
        }
    )
    groups = shapes.with_row_index().group_by(shapes.columns, maintain_order=True).agg("index")
    for shape, members in zip(groups["shape"], groups["index"], strict=True):
        found = len(members) > _FEW_TO_MATCH and read_quantity(cells[members[0]], thousands)
        if not found or found.unit.key in CLOCKS or len(read.units) > _MOST_UNITS:
            continue
        whole, _, fraction = found.digits.removeprefix("-").partition(".")
        if not (whole + fraction).isdigit() or len(whole + fraction) != shape.count("0"):
            continue  # An exponent, or a unit with digits in it.
        alike = plain[members]
        runs = (alike.str.slice(run.start(), len(run[0])) for run in re.finditer("0+", shape))
        sign = "-" if found.digits.startswith("-") else ""
        text = pl.select(pl.concat_str(pl.lit(sign), *runs, pl.lit(f"e-{len(fraction)}")))
        if found.unit not in read.units:
            read.units.append(found.unit)
        at = rows[members.to_numpy()]
        read.values[at] = text.to_series().cast(pl.Float64).to_numpy()
        read.marks[at], read.unit_codes[at] = found.marks, read.units.index(found.unit)
