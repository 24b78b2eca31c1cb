"""Numbers as people write them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

DecimalMark = Literal[".", ","]
OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}

_MINUS = "-−–"
_GAP = "[ \u00a0\u202f\u2009]"
_CURRENCY = "(?:(?:R|US|AU|CA|NZ|HK|MX|A|C)?[$]|[¢£¥₠-₿]|USD|EUR|GBP|BRL|CHF|JPY|INR|zł|Kč|kr)"
_SIGN = f"[{_MINUS}+]"
# The dash of 120,- stands for no cents.
_NEGATIVE = f"^[^0-9]*[{_MINUS}(]|[0-9][{_MINUS}]$"
_BODY = "[.,]?[0-9](?:.*[0-9])?"
_NON_DIGITS = {".": "[^-0-9eE.]", ",": "[^-0-9eE,]"}
# Full-width forms, and the Arabic, Persian and Devanagari digits.
TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)
}
INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)

# Below this many cells, a Polars expression costs more to plan than Python takes to read them.
FEW_CELLS = 64


class Notation(NamedTuple):
    """How a column writes numbers. With no `thousands`, any usual mark may stand between them."""

    decimal: DecimalMark = "."
    thousands: str | None = None


NOTATIONS = (Notation("."), Notation(","))
"""The two to try where a column's own is not known."""


@lru_cache(maxsize=64)
def number_grammar(notation: Notation) -> re.Pattern[str]:
    """Return the pattern of a number, with any sign, currency or percent sign."""
    other = OTHER_MARK[notation.decimal]
    marks = f"{other}'’{_GAP[1:-1]}" if notation.thousands is None else notation.thousands
    marks = marks.replace(notation.decimal, "").replace(" ", _GAP[1:-1])
    whole = "[0-9]++"  # Possessive: giving digits back one at a time would never help.
    if marks:
        # By code point, so that no mark that a user names has a meaning in the pattern.
        mark = "".join(f"\\U{ord(character):08x}" for character in marks)
        whole += f"|[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+"
    if "," in marks:
        whole += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # as in India: 12,34,567
    point = f"[{notation.decimal}]"
    digits = f"(?:(?:{whole})(?:{point}[0-9]*+)?|{point}[0-9]++)(?:[eE]{_SIGN}?[0-9]++)?"
    before, after = f"(?:{_CURRENCY}{_GAP}*)?", f"(?:{_GAP}*(?:%|{_CURRENCY}))?"
    forms = (
        f"(?:{_SIGN}{_GAP}?)?{before}{digits}{after}",
        f"{before}{_SIGN}{digits}",
        f"{before}[(]{before}{digits}{after}[)]{after}",
        f"{before}{digits}[{_MINUS}]",
    )
    return re.compile(f"^(?:{'|'.join(forms)})$")


def plain_digits(text: str, notation: Notation) -> str | None:
    """Return a trimmed cell as Python writes numbers, or None if it is not one in this notation."""
    text = text if text.isascii() else text.translate(TO_ASCII)
    if not number_grammar(notation).match(text) or not (body := re.search(_BODY, text)):
        return None
    digits = re.sub(_NON_DIGITS[notation.decimal], "", body[0].replace("−", "-").replace("–", "-"))
    return ("-" if re.search(_NEGATIVE, text) else "") + digits.replace(",", ".")


def parse_number(text: str, notation: Notation) -> float | None:
    """Return a trimmed cell's value, or None if it is not a number in this notation."""
    digits = plain_digits(text, notation)
    if digits is None:
        return float(text) if INFINITY.fullmatch(text) else None
    return float(digits)
