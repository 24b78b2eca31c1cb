"""A text as a number of its column: in the column's unit, and by the column's decimal mark."""

from decimal import Decimal

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.cells.numbers import DecimalMark
from vizinho.cells.quantities import Marks, first_ambiguous, quick_quantities, read_quantity
from vizinho.cells.units import (
    METRES,
    SHORT_CLOCK,
    Unit,
    is_currency,
    is_multiplier,
    seconds_in,
    unit_key,
)
from vizinho.formats.names import quoted
from vizinho.models.options import FileOptions
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_error import AmbiguousCellError, CellError, StrayCellError

ASK_DECIMAL = "Say which with decimal=. or decimal=,"
MARK_NAMES = {".": "point", ",": "comma"}
# Plain numbers up to this size may be ratios, such as 2.5 for 250%. Larger ones seldom are.
_LARGEST_RATIO = 5
HOURS_IN_A_DAY = 24


def stated_decimal(options: FileOptions) -> DecimalMark | None:
    """Return the decimal mark that the options give or imply."""
    if options.decimal:
        return "," if options.decimal == "," else "."
    implied: dict[str | None, DecimalMark] = {".": ",", ",": "."}
    return implied.get(options.thousands)


def ambiguous_number(marks: Marks) -> str:
    return f"could have decimals or thousands: its {MARK_NAMES[marks.decimal]} fits both"


class NumberReader:
    """Reads each cell alone, so that no value depends on the other rows of its file."""

    def __init__(self, column: Column) -> None:
        self._column, self._key = column, unit_key(column.unit or "")
        self._seconds = None if self._key in METRES else seconds_in(self._key)
        self.decimal: DecimalMark | None = None
        """The only decimal mark allowed. Without one, a cell such as 1,5 may show its own."""
        self.thousands: str | None = None
        self.delimiter: str | None = None
        self.is_upload = False
        """Only later do numbers come bare by right, as they do in an export."""
        self.typed: frozenset[Marks] = frozenset()
        """The marks that nobody wrote, and that mark decimals in any notation."""
        self.shown: dict[Marks, str] = {}
        """A cell for each way of writing that has been read."""

    def read(self, text: str) -> str | None:
        """Return a trimmed cell as Python writes numbers; None if it holds only the unit."""
        quantity = read_quantity(text, self.thousands)
        if quantity is None:
            if self._key and unit_key(text) == self._key:
                return None
            raise StrayCellError(text, "is not a time" if self._key == "s" else "is not a number")
        digits, marks, unit = quantity
        if marks and marks not in self.typed:
            self.shown.setdefault(marks, text)
            if self._is_grouped(marks, text):
                digits = digits.replace(".", "")
        if unit.key == self._key:
            return digits
        if unit.key == "%" and not self._key:
            return self._among_plain_numbers(digits, text)
        if not unit.key and self._needs_unit(abs(float(digits))):
            advice = ". Write a time, such as 21:30" if self._column.is_time else ""
            raise StrayCellError(text, f"has no unit, and may not be in that of the others{advice}")
        factor = self._factor(unit, text)
        return digits if factor == 1 else repr(float(digits) * factor)

    def quick(self, cells: pl.Series) -> Floats:
        """Read most cells of a text column at once. Those left as NaN are for `read`."""
        if self._takes_plain_numbers():
            plain = cells.cast(pl.Float64, strict=False)
            if plain.null_count() == cells.null_count():
                if Marks.POINT_AMBIGUOUS not in self.shown and (text := first_ambiguous(cells)):
                    self.shown[Marks.POINT_AMBIGUOUS] = text
                return plain.to_numpy()
        values, _, codes, units = quantities = quick_quantities(cells, self.thousands)
        for marks, alike in quantities.by_marks():
            if marks in self.typed:
                continue
            text = self.shown.setdefault(marks, cells[int(alike.argmax())].strip())
            try:
                if self._is_grouped(marks, text):
                    values[alike] = np.round(values[alike] * 1000)
            except CellError:
                values[alike] = np.nan
        for code, unit in enumerate(units):
            try:
                factor = np.nan if not unit.key and self._needs_unit() else self._factor(unit, "")
            except CellError:
                factor = np.nan
            if factor != 1:
                values[codes == code] *= factor
        return values

    def per_second(self) -> float | None:
        """Return the factor for a typed time. Columns with no recorded unit stored seconds."""
        return 1 if self._column.unit is None else self._seconds and 1 / self._seconds

    def decimal_of(self, marks: Marks) -> DecimalMark | None:
        """Return the decimal mark by which a cell like 1.234 is read; None if neither is safe."""
        column = self._column
        if self.decimal or marks.decimal == column.decimal or column.grouped:
            return self.decimal or column.decimal
        if column.decimal == ".":
            # Semicolons hint at decimal commas, but too weakly to divide a value by a thousand.
            return None if self.delimiter == ";" else "."
        return "." if self.delimiter == "," else None

    def _takes_plain_numbers(self) -> bool:
        """Tell whether 1.5 and 1.234 are what they are to Python, and show nothing new."""
        has_points = self._column.decimal == "." and self.decimal != "," and not self.typed
        return has_points and self.delimiter != ";" and not self._needs_unit()

    def _is_grouped(self, marks: Marks, text: str) -> bool:
        """Tell whether a cell's one mark stands between thousands, or refuse its marks."""
        if not marks.ambiguous:
            if self.decimal not in (None, marks.decimal):
                mark = f"a decimal {MARK_NAMES[marks.decimal]} (`decimal={marks.decimal}`)"
                raise StrayCellError(text, f"needs {mark}, which its column is not read with")
            return False
        if (decimal := self.decimal_of(marks)) is None:
            problem = ambiguous_number(marks)
            raise AmbiguousCellError(text, problem, "Send it as a number", ASK_DECIMAL)
        return decimal != marks.decimal

    def _needs_unit(self, size: float = 0.5) -> bool:
        """Tell whether a bare number is in doubt, as 0.5 is beside 12%, or 21 beside 6:30."""
        if not size or not self._key:
            return False
        if not self.is_upload:
            return self._column.is_time and size <= HOURS_IN_A_DAY
        return size < 1 if self._key == "%" else self._key == "s" or is_multiplier(self._key)

    def _factor(self, unit: Unit, text: str) -> float:
        """Return what turns a number in this unit into one in the column's."""
        if unit.key in ("", self._key) or (not self._key and is_currency(unit.text)):
            return 1
        if self._seconds and (seconds := seconds_in(unit.key)):
            minutes_first = unit == SHORT_CLOCK and self._column.minutes_first
            return seconds / self._seconds / (60 if minutes_first else 1)
        if not self._key:
            raise StrayCellError(text, "is not a plain number, and its column has no unit")
        raise StrayCellError(text, f"is not in its column's unit, {quoted(self._column.unit)}")

    def _among_plain_numbers(self, percent: str, text: str) -> str:
        """Return 12% as 0.12 among fractions, and as 12 among larger numbers."""
        largest, size = self._column.largest, abs(float(percent))
        if not size or size == np.inf or (largest or 0) > _LARGEST_RATIO:
            return percent
        fraction = f"{Decimal(percent).scaleb(-2):f}"
        if largest is not None and 0 < largest <= 1 <= size:
            return fraction
        raise CellError(
            text,
            f"could be {percent} or {fraction}, as its column has no percent signs. "
            "Write it as a plain number, or upload the dataset again with percent signs",
        )
