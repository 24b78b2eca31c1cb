"""Times of day and lengths of time, both read as seconds."""

import re

import polars as pl

from vizinho.arrays import Floats

DAY = 86_400
_NAMES = {
    0.001: "ms msec millisecond",
    1: "s sec second seg segundo seconde sek sekunde sekunden с сек 秒 초",
    60: "m min mn minute minuto minuten м мин 分 分钟 분",
    3600: "h hr hour hora heure std stunde stunden ч час 時 時間 小时 시 시간",
    DAY: "d day dia día jour tag tage д дн 日 天 일",
    7 * DAY: "wk week semana semaine woche wochen",
}
SECONDS_IN = {name: seconds for seconds, names in _NAMES.items() for name in names.split()}
"""By a unit's singular in lower case. `m` is minutes only beside other units of time."""

_CLOCK = r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?"
_FRACTION = r"(?:[.,]\d{1,9})"
_ELAPSED = re.compile(
    rf"(?:(-?\d{{1,9}}) days?,? \+?|(-))?{_CLOCK}({_FRACTION})? ?(?:h|hrs?|uhr|z|utc|gmt)?"
)
_HALF_DAY = re.compile(r"(0?\d|1[0-2])(?:[:.]([0-5]\d)(?::([0-5]\d))?)?\s?([ap])\.? ?m\.?")
_NO_COLON = re.compile(r"(\d{1,3})h([0-5]\d)|([01]\d|2[0-3])([0-5]\d) ?(?:utc|gmt)")
_AMOUNT = rf"(\d{{1,9}}{_FRACTION}?)"
_ISO = re.compile(
    rf"(-)?p(?:{_AMOUNT}d)?(?:t(?=\d)(?:{_AMOUNT}h)?(?:{_AMOUNT}m)?(?:{_AMOUNT}s)?)?(?<=[dhms])"
)
_PART = re.compile(rf"{_AMOUNT} ?([^\W\d]+)\.?(?:,? (?:and |e |y |et |und )?)?")
_PARTS = re.compile(rf"-?(?:{_PART.pattern}){{2,5}}")


def parse_duration(text: str) -> float | None:
    """Return the seconds in 06:00, 9:30 pm, 14h30, 30:00:00, 1h 25m or PT1H25M.

    A number with a single unit, such as 19h, is left to be read as any other quantity.
    """
    text = text.lower()
    if not (text[:1].isdigit() or text.startswith(("-", "p"))):
        return None
    if found := _ELAPSED.fullmatch(text):
        days, minus, hours, minutes, seconds, fraction = found.groups()
        # Only seconds have a fraction, so 3:45.2 has no hours.
        parts = (None, hours, minutes) if fraction and not seconds else (hours, minutes, seconds)
        total = _seconds(days, *parts) + _amount(fraction)
        return -total if minus else total
    if found := _HALF_DAY.fullmatch(text):
        hour = int(found[1]) % 12 + 12 * (found[4] == "p")
        return _seconds(None, str(hour), found[2], found[3])
    if found := _NO_COLON.fullmatch(text):
        return _seconds(None, found[1] or found[3], found[2] or found[4], None)
    if found := _ISO.fullmatch(text):
        return _seconds(*found.groups()[1:]) * (-1 if found[1] else 1)
    return _sum_of_parts(text) if _PARTS.fullmatch(text) else None


def _amount(text: str | None) -> float:
    return float(text.replace(",", ".")) if text else 0.0


def _seconds(*parts: str | None) -> float:
    return sum(_amount(part) * size for part, size in zip(parts, (DAY, 3600, 60, 1), strict=True))


def _sum_of_parts(text: str) -> float | None:
    total, larger = 0.0, float("inf")
    for amount, name in _PART.findall(text):
        size = SECONDS_IN.get(name) or SECONDS_IN.get(name.removesuffix("s"))
        if size is None or size >= larger:
            return None
        total, larger = total + _amount(amount) * size, size
    return -total if text.startswith("-") else total


def quick_durations(cells: pl.Series) -> Floats:
    """Read the cells like 6:30 and 06:30:15 at once. The others are left as NaN."""
    parts = cells.str.extract_groups(f"^{_CLOCK}$").struct.unnest().cast(pl.Float64, strict=False)
    hours, minutes, seconds = parts
    return (hours * 3600 + minutes * 60 + seconds.fill_null(0)).to_numpy()


def typed_seconds(cells: pl.Series) -> pl.Series:
    """Return a Time or Duration column as seconds."""
    if cells.dtype == pl.Time:
        cells = cells.cast(pl.Duration("ns"))
    # By NumPy: Polars multiplies by the reciprocal, which makes 16:15 a hair over 58,500.
    return pl.Series(cells.dt.total_microseconds().to_numpy() / 1e6, nan_to_null=True)


def as_clocks(seconds: pl.Series) -> pl.Series:
    """Return seconds as text like 06:30:00, which `parse_duration` reads back."""
    distinct = seconds.drop_nulls().unique()
    return seconds.replace_strict(distinct, list(map(_as_clock, distinct)), return_dtype=pl.String)


def _as_clock(seconds: float) -> str:
    minutes, rest = divmod(abs(seconds), 60)
    text = f"{'-' * (seconds < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:012.9f}"
    text = text.rstrip("0").removesuffix(".")
    return text if parse_duration(text) is not None else repr(seconds)
