"""Dates as people write them, read as points in UTC."""

import re
from datetime import UTC, date, datetime, timedelta

import polars as pl

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"
AMBIGUOUS_DATE = "could have the day or the month first"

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
_MONTHS = {
    name: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
_YEAR, _DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME, _GAP = r"(?P<month>[^\W\d]{3,10})", r"(?: de |[-/., ]{1,2})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_CLOCK = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"\s?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<ahead>[-+]\d\d):?(?P<ahead_minutes>[0-5]\d)?)?)?"
)
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2{_DAY}{_CLOCK}",
        # Release numbers such as 1.2.10 are not dates.
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<one>\d\d?)([-/.])(?P<two>\d\d?)\2{_YEAR}{_CLOCK}",
        rf"{_WEEKDAY}{_DAY}{_GAP}?{_NAME}{_GAP}?{_YEAR}{_CLOCK}",
        rf"{_WEEKDAY}{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}{_CLOCK}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        rf"(?P<month>\d\d(?=/)|[^\W\d]{{3,10}}){_GAP}(?P<year>(?:19|20)\d\d)",
    )
]
_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?Z?)?$"


def in_utc(moment: date) -> datetime:
    """Return a date or time as it is stored. One with no zone is taken to be in UTC."""
    if not isinstance(moment, datetime):
        return datetime(moment.year, moment.month, moment.day)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def parse_date(text: str, date_format: str) -> datetime | None:
    """Return a trimmed cell's time. Past an exact fit, the format only orders day and month."""
    if date_format not in (DAY_FIRST, MONTH_FIRST) and (exact := _exactly(text, date_format)):
        return exact
    for form in _FORMS:
        if found := form.fullmatch(text):
            try:
                return _assemble(found.groupdict(), date_format)
            except (ValueError, OverflowError):
                return None
    return None


def _exactly(text: str, date_format: str) -> datetime | None:
    try:
        moment = datetime.strptime(text, date_format)
        # strptime takes 201511 for %Y%m%d, which would turn plain numbers into dates.
        if text.isdigit() and moment.strftime(date_format) != text:
            return None
        return in_utc(moment)
    except (ValueError, OverflowError, re.error):
        return None


def _assemble(parts: dict[str, str | None], date_format: str) -> datetime:
    def number(name: str, default: int = 0) -> int:
        return int(parts.get(name) or default)

    if "one" in parts:
        day, month = number("one"), number("two")
        if 0 <= date_format.find("%m") < date_format.find("%d"):
            day, month = month, day
    else:
        day = number("day", 1)
        month = _MONTHS.get((parts["month"] or "").lower()) or number("month")
    year, hour = number("year"), number("hour")
    if len(parts["year"] or "") == 2:
        year += 1900 if year >= 69 else 2000  # as POSIX does
    if half := parts.get("half"):
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    micros = int((parts.get("part") or "")[:6].ljust(6, "0"))
    sign = -1 if (parts.get("ahead") or "").startswith("-") else 1
    ahead = timedelta(hours=number("ahead"), minutes=sign * number("ahead_minutes"))
    return datetime(year, month, day, hour, number("minute"), number("second"), micros) - ahead


def quick_dates(cells: pl.Series) -> pl.Series:
    """Read a text column's plain ISO dates at once. Those left null are for `parse_date`."""
    iso = pl.when(pl.first().str.contains(_ISO)).then(pl.first())
    cell = iso.str.strip_suffix("Z").str.replace("T", " ", literal=True)
    readings = (
        cell.str.to_datetime(pattern, time_unit="us", strict=False)
        for pattern in ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f")
    )
    return cells.to_frame().select(pl.coalesce(readings)).to_series()
