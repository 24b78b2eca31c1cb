"""A sheet of any kind of workbook, and the values that its formatted numbers stand for."""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from vizinho.errors import InvalidInputError
from vizinho.formats.memory_limit import CELL_BYTES, MemoryLimit

# A reader fills the whole rectangle around a sheet's values, and Python then copies it.
_LOADED_CELL_BYTES = 96
# A judgement: past a year, a number shown as a time of day is a date whose day is not shown.
_MOST_DAYS_IN_A_TIME = 366
_LITERAL_TEXT = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|am/pm')

Shown = Literal["percentage", "date", "time", "duration"]
Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of its first and last cells, from 0."""


class Sheet(NamedTuple):
    rows: list[list[Any]]
    """All of one length. An empty cell is an empty string."""
    merges: Sequence[Merge]
    start: tuple[int, int] = (0, 0)
    """The row and column of the first cell in `rows`."""

    def fill_down(self, limit: MemoryLimit) -> None:
        """Give a merged cell's value to each of its rows."""
        nbytes = 0
        for _, rows, left, right in self._merged():
            nbytes += len(rows) * (right - left) * (CELL_BYTES + 2 * len(str(rows[0][left])))
            limit.check(nbytes, "The merged cells of the workbook")
            for row in rows:
                row[left] = rows[0][left]

    def fill_across(self, first_line: int) -> None:
        """Then give it to each of its columns, unless it is a heading with a row to itself."""
        for line, rows, left, right in self._merged():
            for row in rows if line >= first_line and right - left > 1 else ():
                if any(cell != "" for cell in row[:left] + row[right:]):
                    row[left:right] = [row[left]] * (right - left)

    def _merged(self) -> Iterator[tuple[int, list[list[Any]], int, int]]:
        """Yield each merged cell's first line, its rows, and the slice of them that it covers."""
        top, left = self.start
        for (row, column), (last_row, last_column) in self.merges:
            rows = self.rows[row - top : last_row - top + 1] if top <= row <= last_row else []
            if rows and left <= column <= last_column and column - left < len(rows[0]):
                yield row + 1, rows, column - left, min(last_column - left + 1, len(rows[0]))


Sheets = dict[str, Callable[[], Sheet]]
"""What loads each sheet, by its name. The visible ones come first."""


class Percentage(str):
    """A number that is shown as a percentage, spelled as it would be in a CSV file."""

    @classmethod
    def of(cls, share: float) -> "Percentage":
        # A spreadsheet keeps 15 digits; further ones are noise from arithmetic.
        return cls(f"{Decimal(f'{share:.15g}').scaleb(2):f}%")


def check_span(height: int, width: int, limit: MemoryLimit, characters: int = 0) -> int:
    """Refuse a sheet whose rectangle and text are too large, or return the rectangle's bytes."""
    nbytes = height * width * _LOADED_CELL_BYTES
    limit.check(nbytes, f"A sheet that spans {height:,} rows and {width:,} columns")
    # Each cell gets its own copy of a shared or repeated text.
    limit.check(nbytes + 2 * characters, "The text in the workbook")
    return nbytes


def shown_as(number_format: str) -> Shown | None:
    """Tell what one of Excel's number formats makes of a number."""
    codes = _LITERAL_TEXT.sub("", number_format.lower()).partition(";")[0]
    if "%" in codes:
        return "percentage"
    if "[" in codes:
        return "duration"
    if "h" in codes or "s" in codes:
        return "date" if "d" in codes or "y" in codes else "time"
    return "date" if re.search("[dmy]", codes) else None


def formatted_value(number: float, shown: Shown, from_1904: bool, cell: tuple[int, int]) -> Any:
    """Return the value of a number so shown. Dates and times are counted in days."""
    if shown == "percentage":
        return Percentage.of(number)
    try:
        span = dt.timedelta(milliseconds=round(number * 86_400_000))
        if shown != "duration" and span.days == 0:
            return (dt.datetime.min + span).time()
        if shown == "duration" or (shown == "time" and span.days < _MOST_DAYS_IN_A_TIME):
            return span
        # Excel counts a 29 February 1900, which never was.
        epoch = (
            dt.datetime(1904, 1, 1) if from_1904 else dt.datetime(1899, 12, 30 + (0 < number < 60))
        )
        return epoch + span if span.seconds or span.microseconds else (epoch + span).date()
    except (OverflowError, ValueError):
        raise InvalidInputError(
            f"The cell in row {cell[0] + 1}, column {cell[1] + 1} is formatted as a {shown}, but "
            f"holds {number:g}, which is none. Correct it, or format it as a number."
        ) from None
