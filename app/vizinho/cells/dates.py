"""Dates as people write them, read as points in UTC."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import polars as pl

from vizinho.cells.numbers import FEW_CELLS

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"
AMBIGUOUS_DATE = "could have the day or the month first"
POSIX_LAST_YEAR = 2068

# English, then what Portuguese, Spanish, French and German spell otherwise.
_MONTH_NAMES = (
    "january janeiro enero ene janvier janv januar",
    "february fevereiro fev febrero février févr februar",
    "march março marzo mars märz mär",
    "april abril abr avril avr",
    "may maio mayo mai",
    "june junho junio juin juni",
    "july julho julio juillet juil juli",
    "august agosto ago août",
    "september sept setembro set septiembre septembre",
    "october outubro out octubre octobre oktober okt",
    "november novembro noviembre novembre",
    "december dezembro dez diciembre dic décembre déc dezember",
)
MONTHS = {
    name: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
_YEAR, _DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME, _GAP = r"(?P<month>[^\W\d]{3,10})", r"(?: de |[-/., ]{1,2})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_PART = r"(?:[.,](?P<part>\d+))?"
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<ahead>[-+]\d\d):?(?P<ahead_minutes>[0-5]\d)?)?"
_CLOCK = (
    rf"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d){_PART})?"
    rf"\s?(?P<half>[ap]m)?{_ZONE})?"
)
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2{_DAY}{_CLOCK}",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)t(?P<hour>\d\d)(?P<minute>\d\d)"
        rf"(?:(?P<second>\d\d){_PART})?{_ZONE}",
        # Release numbers such as 1.2.10 are not dates.
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<one>\d\d?)([-/.])(?P<two>\d\d?)\2{_YEAR}{_CLOCK}",
        rf"{_WEEKDAY}{_DAY}{_GAP}?{_NAME}{_GAP}?{_YEAR}{_CLOCK}",
        rf"{_WEEKDAY}{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}{_CLOCK}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        rf"(?P<month>\d\d(?=/)|[^\W\d]{{3,10}}){_GAP}(?P<year>(?:19|20)\d\d)",
    )
]
_DATED_TIME = re.compile(
    r"(\d\d?:\d\d(?: ?[ap]m)?),? ?\(?(?:\d\d? ([^\W\d]+)|([^\W\d]+) \d\d?|\+\d(?: ?d| days?)?)\)?",
    re.IGNORECASE,
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)"
_ISO = re.compile(
    r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
    r"([T ]([01][0-9]|2[0-3]):[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?Z?)?$"
)


def in_utc(moment: date) -> datetime:
    """Return a date or time as it is stored. One with no zone is taken to be in UTC."""
    if not isinstance(moment, datetime):
        return datetime(moment.year, moment.month, moment.day)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def without_day(text: str) -> str | None:
    """Return the time in 00:10 22 Mar or 00:10 +1, as timetables mark an arrival on another day."""
    found = _DATED_TIME.fullmatch(text)
    names = [name.lower() for name in found.groups()[1:] if name] if found else []
    return found[1] if found and MONTHS.keys() >= set(names) else None


def full_year(two_digits: int, last_year: int) -> int:
    """Return the year that ends so, of the hundred up to `last_year`."""
    return last_year - (last_year - two_digits) % 100


def parse_date(text: str, date_format: str, last_year: int = POSIX_LAST_YEAR) -> datetime | None:
    """Return a trimmed cell's time. Past an exact fit, the format only orders day and month."""
    exact = date_format not in (DAY_FIRST, MONTH_FIRST) and _exactly(text, date_format, last_year)
    if exact:
        return exact
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(text):
            return in_utc(datetime.fromisoformat(text))
        for form in _FORMS:
            if found := form.fullmatch(text):
                return _assemble(found.groupdict(), date_format, last_year)
    return None


def _exactly(text: str, date_format: str, last_year: int) -> datetime | None:
    try:
        moment = datetime.strptime(text, date_format)
        # strptime takes 201511 for %Y%m%d, which would turn plain numbers into dates.
        if text.isdigit() and moment.strftime(date_format) != text:
            return None
        if "%y" in date_format:
            moment = moment.replace(year=full_year(moment.year % 100, last_year))
        return in_utc(moment)
    except (ValueError, OverflowError, re.error):
        return None


def _assemble(parts: dict[str, str | None], date_format: str, last_year: int) -> datetime:
    def number(name: str, default: int = 0) -> int:
        return int(parts.get(name) or default)

    if "one" in parts:
        day, month = number("one"), number("two")
        if 0 <= date_format.find("%m") < date_format.find("%d"):
            day, month = month, day
    else:
        day = number("day", 1)
        month = MONTHS.get((parts["month"] or "").lower()) or number("month")
    year, hour = number("year"), number("hour")
    if len(parts["year"] or "") == 2:
        year = full_year(year, last_year)
    if half := parts.get("half"):
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    micros = int((parts.get("part") or "")[:6].ljust(6, "0"))
    sign = -1 if (parts.get("ahead") or "").startswith("-") else 1
    ahead = timedelta(hours=number("ahead"), minutes=sign * number("ahead_minutes"))
    return datetime(year, month, day, hour, number("minute"), number("second"), micros) - ahead


def quick_dates(cells: pl.Series) -> pl.Series:
    """Read a text column's plain ISO dates at once. Those left null are for `parse_date`."""
    text = pl.first()
    if cells.head(FEW_CELLS).str.contains(_COMPACT).any():
        text = text.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}")
    iso = pl.when(text.str.contains(_ISO.pattern)).then(text)
    cell = iso.str.strip_suffix("Z").str.replace("T", " ", literal=True)
    readings = (
        cell.str.to_datetime(pattern, time_unit="us", strict=False)
        for pattern in ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f")
    )
    return cells.to_frame().select(pl.coalesce(readings)).to_series()
