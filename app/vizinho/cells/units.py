"""The unit beside a number: which spellings are one unit, and which make a code instead."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from vizinho.cells.dates import MONTHS
from vizinho.cells.durations import SECONDS_IN

# Each group is one unit, and its first spelling stands for it.
_SAME = (
    "$ us$ usd dollar, € eur euro, £ gbp, r$ brl, ¥ jpy cny rmb 円 元, ₹ inr rs, ₽ rub руб р, "
    "₩ krw 원, zł pln, kč czk, % pct percent, m2 sqm qm mq м2 平米 平方米, ft2 sqft, cc cm3, "
    "km/h kmh kph, kmpl km/l, year yr, °c oc"
)
_ALIASES = {name: group.split()[0] for group in _SAME.split(", ") for name in group.split()}
_CURRENCIES = re.compile(
    r"[A-Z]{0,3}[$¢£¥฿₠-₿﷼]|USD|EUR|GBP|BRL|CHF|JPY|INR|CNY|RMB|CAD|AUD|MXN|PLN|SEK|NOK|DKK|CZK|RUB"
    r"|KRW|ZAR|AED|SAR|IDR|R[sp]\.?|S/\.?|zł|Kč|kr\.?|руб\.?|грн\.?|円|元|원|د\.إ|ر\.س|ریال|रु\.?"
)
# As keys. Any other word may be a unit too, but only where a column's cells suggest it.
_MEASURES = re.compile(
    r"m2|m3|ft2|cc|km/h|kmpl|km/kg|mph|mpg|rpm|ph|°[cf]?|[mck]m|mi|ft|in|[mk]g|lb|oz|ml|kwh?|wh|mah"
    r"|b?hp|ps|nm|[kmg]?hz|[kmgt]b|mp|psi|bar|kcal|year|month|[мск]м|кг"
)
# In another case, or with any other single letter, a whole number is a seat, a class or a size.
_LETTERS = "mgltshdkKMLVW°мглтч"
_MULTIPLIERS = re.compile(
    r"(?:.*[\W\d])?(?:k|M|b|bn|mil|mio|mln|million|billion|thousand|lakh|lac|cr|crore|тыс|млн)"
    r"|.*[千万萬億亿만억].*|.+ m"
)
# Milli against mega, and bits against bytes.
_CASE_MATTERS = re.compile(r"[mM](W|Wh|V|J|Pa)?|[KMGT]b")
_NO_UNITS = re.compile(r"(?i:st|nd|rd|th|[ap]\.? ?m\.?)|[号號番번호]")

_PRICE = re.compile(r"\d[.,]\d\d\d?$")

_SIGN = "-−–+"
_SYMBOL = r"(?:[^\W\d_]|[%‰°℃℉″\x22$¢£¥฿₠-₿﷼\u0900-\u0e7f\u3380-\u33df])"
_WORD = rf"{_SYMBOL}(?:{_SYMBOL}|[./·^]|(?<=[m^])[23]|(?<=/)100){{0,14}}"
_WITH_UNIT = re.compile(
    rf"(?P<open>[{_SIGN}(]?)\s?(?P<before>{_SYMBOL}(?:{_SYMBOL}|[/]|\.(?<![$¢£¥₠-₿]\.)){{0,4}})?"
    rf"(?P<gap>\s*)(?P<number>[{_SIGN}(]?[.,]?\d(?:[\d.,'’\s]*\d)?[.,]?(?:[eE][{_SIGN}]?\d+)?"
    r"(?:[-−–](?!\w)|\))?)"  # The hyphen of 2-door is no sign.
    rf"(?P<space>\s*)(?P<after>/?{_WORD}(?: per)?(?: {_WORD})?)?(?P<close>\)?)"
)


class Unit(NamedTuple):
    text: str
    key: str
    """The same for every spelling of the unit."""
    certain: bool = True
    """False where the cell may as well be a code, as 12B may."""
    known: bool = True


NO_UNIT = Unit("", "")
METRES = ("m", "м")
"""They are minutes beside other units of time."""
# What a time is counted in, by how it was written: 6:30 may have minutes first.
SHORT_CLOCK, ELAPSED, DATED_CLOCK = Unit("s", "h:mm"), Unit("s", "h:mm:ss"), Unit("s", "h:mm day")
CLOCKS = {unit.key: unit for unit in (SHORT_CLOCK, ELAPSED, DATED_CLOCK)}


@lru_cache(maxsize=1024)
def unit_key(text: str) -> str:
    """Return a unit without its case, dots, plural or choice of symbol."""
    words = unicodedata.normalize("NFKC", text).replace(".", "").split()
    if len(words) > 1 and is_currency(words[0]):
        return " ".join(map(unit_key, (words[0], "".join(words[1:]))))
    key = "".join(words)
    if not _CASE_MATTERS.fullmatch(key):
        key = key.lower().removesuffix("s") if len(key) > 2 else key.lower()
    return _ALIASES.get(key, key)


def is_currency(text: str) -> bool:
    return _CURRENCIES.fullmatch(text) is not None


def is_multiplier(key: str) -> bool:
    """Tell whether a unit is like the k of 1.2k, beside which a bare 500 is not in that unit."""
    return _MULTIPLIERS.fullmatch(key) is not None


def seconds_in(key: str) -> float | None:
    """Return the length of a unit of time."""
    return 1 if key in CLOCKS else SECONDS_IN.get(key)


def split_unit(text: str) -> tuple[str, Unit]:
    """Return a trimmed cell without its unit, and the unit. What is left may be no number."""
    found = _WITH_UNIT.fullmatch(text)
    if not found or not (found["before"] or found["after"]):
        return text, NO_UNIT
    number = found["open"] + found["number"] + found["close"]
    before, after = found["before"] or "", found["after"] or ""
    spaced = bool(found["gap"] if before else found["space"])
    digits = found["number"]
    measured = bool(_PRICE.search(digits)) if before else not number.isdigit()
    padded = digits.isdigit() and len(digits) > 1 and digits[0] == "0"
    unit = _unit(before, after, spaced, measured, padded)
    return (number, unit) if unit else (text, NO_UNIT)


@lru_cache(maxsize=1024)
def _unit(before: str, after: str, spaced: bool, measured: bool, padded: bool) -> Unit | None:
    """Judge the letters around a number. `measured` is one written as no code is, like 3.5."""
    text = f"{before} {after}".strip()
    key = unit_key(text)
    if is_currency(before or after) or key == "%":
        return Unit(text, key)
    known = (
        text in _LETTERS if len(key) == 1 else bool(_MEASURES.fullmatch(key)) or key in SECONDS_IN
    )
    # The ringgit is the one currency that also starts codes, as in RM101.
    is_apart = spaced or known or before == "RM"
    if (
        _NO_UNITS.fullmatch(after)
        or after.lower() in MONTHS
        or (before and (after or not is_apart))
    ):
        return None
    if before:
        # km 120 and RM 1,200, but not the flight KM 120, SKU 100 or v1.2.
        certain = len(text) > 1 and (measured or (known and text[0].islower()))
    else:
        lettered = text.isalpha() and (text.isupper() or (len(text) == 1 and text.islower()))
        certain = known or spaced or measured or not lettered
    return Unit(text, key, certain and (known or not padded), known and certain)
