"""A number with all that its cell shows: its marks and its unit. Singly, or a column at once."""

import re
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from vizinho.arrays import Floats, Ints
from vizinho.cells.durations import parse_duration, quick_durations
from vizinho.cells.numbers import FULL_WIDTH, INFINITY, DecimalMark, Notation, plain_digits
from vizinho.cells.units import ELAPSED, NO_UNIT, SHORT_CLOCK, Unit, split_unit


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


class Quantity(NamedTuple):
    digits: str
    """As Python writes numbers. An ambiguous mark is taken to mark decimals."""
    marks: Marks = Marks.NONE
    unit: Unit = NO_UNIT


class Quantities(NamedTuple):
    """The cells of a column. Those whose value is NaN are left for `read_quantity`."""

    values: Floats
    marks: NDArray[np.int8]
    unit_codes: NDArray[np.int8]
    units: list[Unit]


# A few Polars calls cost as much as reading this many cells in Python.
FEW_NUMBERS = 32
# These patterns run in both Python and Polars.
_AMBIGUOUS = "^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_AROUND_DIGITS = "(?s)^([^0-9]*)([0-9](?:[0-9.,'’ \u00a0\u202f]*[0-9])?)(.*)$"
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
    text = text if text.isascii() else text.translate(FULL_WIDTH)
    if (seconds := parse_duration(text)) is not None:
        return Quantity(repr(seconds), unit=SHORT_CLOCK if _IS_SHORT_CLOCK(text) else ELAPSED)
    number, unit = split_unit(text)
    # The last mark is tried as the decimal one first, which is how an ambiguous cell is read.
    order: tuple[DecimalMark, ...] = (
        (",", ".") if number.rfind(",") > number.rfind(".") else (".", ",")
    )
    for decimal in order:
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


def quick_quantities(cells: pl.Series, thousands: str | None = None) -> Quantities:
    """Read most cells of a text column at once, each as `read_quantity` would."""
    marks, codes = np.zeros((2, len(cells)), np.int8)
    read = Quantities(np.full(len(cells), np.nan), marks, codes, [NO_UNIT])
    if len(cells) <= FEW_NUMBERS:
        return read
    if _read_bare(cells, thousands, read) <= FEW_NUMBERS:
        return read
    cells = cells.str.strip_chars()
    rows = np.flatnonzero(np.isnan(read.values) & cells.is_not_null().to_numpy())
    sample = set(cells.gather(rows[:: len(rows) // FEW_NUMBERS]))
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
    cell = pl.first()
    values, has_comma = cells.cast(pl.Float64, strict=False), pl.lit(False)
    if values.null_count() - cells.null_count() > FEW_NUMBERS:
        cells, has_comma = cells.str.strip_chars(), cell.str.contains(",", literal=True)
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    read.values[:] = values.to_numpy()
    if values.null_count() < len(values):
        has_point = cell.str.contains(".", literal=True)
        has_mark = {".": has_point, ",": has_comma}
        may_group = [
            has for mark, has in has_mark.items() if thousands is None or mark in thousands
        ]
        ambiguous = cell.str.contains(_AMBIGUOUS) & pl.any_horizontal(False, *may_group)
        shown = (
            has_point.cast(pl.Int8) * Marks.POINT.value
            + has_comma.cast(pl.Int8) * Marks.COMMA.value
            + ambiguous.cast(pl.Int8) * (Marks.POINT_AMBIGUOUS - Marks.POINT)
        )
        read.marks[:] = cells.to_frame().select(shown.fill_null(0)).to_series().to_numpy()
    return values.null_count() - cells.null_count()


def _read_by_shape(cells: pl.Series, rows: Ints, thousands: str | None, read: Quantities) -> None:
    """Cells that differ only in their digits are read alike, so one of each shape is parsed."""
    before, body, after = cells.str.extract_groups(_AROUND_DIGITS).struct.unnest()
    shape = [before, after, body.str.replace_all("[0-9]", "0"), body.str.starts_with("0")]
    keys = pl.DataFrame({str(at): part for at, part in enumerate(shape)})
    shapes = keys.with_row_index().group_by(keys.columns, maintain_order=True).agg("index")["index"]
    digits = body.str.replace_all("[^0-9]", "")
    for members in shapes.filter(shapes.list.len() > FEW_NUMBERS):
        found = read_quantity(cells[members[0]], thousands)
        if found is None or len(read.units) > np.iinfo(np.int8).max:
            continue
        whole, _, fraction = found.digits.removeprefix("-").partition(".")
        if found.unit in (SHORT_CLOCK, ELAPSED) or whole + fraction != digits[members[0]]:
            continue
        sign = "-" if found.digits.startswith("-") else ""
        if found.unit not in read.units:
            read.units.append(found.unit)
        at = rows[members.to_numpy()]
        read.values[at] = (sign + digits[members] + f"e-{len(fraction)}").cast(pl.Float64)
        read.marks[at], read.unit_codes[at] = found.marks, read.units.index(found.unit)
