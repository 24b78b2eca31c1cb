"""What a column's dates show: the order of day and month, and the century of two-digit years."""

import re
from datetime import UTC, datetime

import numpy as np

from vizinho.cells.dates import DAY_FIRST, MONTH_FIRST, full_year, parse_date
from vizinho.tables.evidence import LocatedCell

# Two-digit years are parsed into 400 to 499, where no real one lies and 00 is a leap year.
_LAST_SHORT_YEAR = 499
# How far ahead two-digit years reach: most plans, and the longest loans.
_AHEAD, _FAR_AHEAD = 10, 50
_BIRTH = re.compile(
    r"birth|born|(?<![a-z])dob(?![a-z])|nasc|nacim|naissance|gebo|gebu|рожд|生年|出生",
    re.IGNORECASE,
)
_EXPIRY = re.compile(
    r"expir|matur|valid|venc|caduc|ablauf|échéance|(?<![a-z])(exp|due|until)(?![a-z])",
    re.IGNORECASE,
)


class DateTally:
    def __init__(self, stated: str | None) -> None:
        self.stated = stated
        self.proofs: dict[str, LocatedCell] = {}
        """For each order, the first cell that only it can read."""
        self.ambiguous: LocatedCell | None = None
        """The first cell like 01/02/2024."""
        self.years: set[int] = set()

    @property
    def date_format(self) -> str | None:
        """The format that was stated, or else proved first."""
        return self.stated or next(iter(self.proofs), None)

    def observe(self, text: str, line: int, *, only_stated: bool = False) -> bool:
        """Record what a trimmed cell proves, and tell whether it is a date."""
        moment = self.date_format and parse_date(text, self.date_format, _LAST_SHORT_YEAR)
        if not moment and not only_stated:
            day, month = (
                parse_date(text, one, _LAST_SHORT_YEAR) for one in (DAY_FIRST, MONTH_FIRST)
            )
            if day and month and day != month:
                self.ambiguous = self.ambiguous or LocatedCell(line, text)
            elif day != month:
                self.proofs.setdefault(DAY_FIRST if day else MONTH_FIRST, LocatedCell(line, text))
            moment = day or month
        if moment:
            self.years.add(moment.year)
        return bool(moment)

    def short_years(self, last_year: int) -> list[int]:
        """Return the years that were written with two digits."""
        return [full_year(year % 100, last_year) for year in self.years if year <= _LAST_SHORT_YEAR]

    def last_year(self, name: str) -> int:
        """Return the end of the hundred years that two digits stand for in the column so named."""
        now = this_year()
        if _BIRTH.search(name):
            return now
        if _EXPIRY.search(name):
            return now + _FAR_AHEAD
        written = [year for year in self.years if year > _LAST_SHORT_YEAR]
        near, past, far = (self.short_years(now + ahead) for ahead in (_AHEAD, 0, _FAR_AHEAD))
        # Years far ahead are believed only as the end of a run that starts about now.
        readings = [near, past, far] if min(far, default=0) >= now - 2 * _AHEAD else [near, past]
        short = min(readings, key=lambda years: np.ptp(written + years or [now]))
        years = written + short or [now]
        # Later cells are read as near to these as can be, in a span that reaches today.
        centred = max((min(years) + max(years)) // 2 + 50, now, *short)
        return min(centred, min(short, default=9900) + 99)


def this_year() -> int:
    return datetime.now(UTC).year
