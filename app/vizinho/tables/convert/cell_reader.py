"""One cell as its column stores it. Uploads, appends, filters and instances all end up here."""

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import orjson

from vizinho.cells.dates import AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST, in_utc, parse_date
from vizinho.cells.missing import Missing
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_error import AmbiguousCellError, CellError, StrayCellError
from vizinho.tables.convert.number_reader import NumberReader
from vizinho.vocabulary import EXACT_UP_TO, MAX_NUMBER

BOOLEANS = {"true": True, "false": False}
PADDED = r"^\s*[-+]?0[0-9]"
LIST_OF_TEXTS = r"""^\s*[\[{]\s*["'].*[\]}]\s*$"""
ASK_DATE_FORMAT = f"Say which with date_format={DAY_FIRST} or date_format={MONTH_FIRST}"

_LIST = re.compile(r"\[(.*)\]|\((.*,.*)\)|\{(.*)\}", re.DOTALL)
_ZERO_WIDTH = "\0\u200b\u200e\u200f\u2060\ufeff"
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)\.0")


class Stray(NamedTuple):
    """A value that did not fit, its first row, and how many cells hold it."""

    value: object
    problem: str
    row: int
    cells: int


def trim(text: str) -> str:
    """Return a cell without the spaces, and the marks of no width, around it."""
    return text.strip().strip(_ZERO_WIDTH).strip()


def normalize_category(text: str) -> str:
    """Return a category without the differences that nobody can see."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def as_text(value: object) -> str:
    """Return any cell as text, such that 7.0 and 7 are the same."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool | list | dict):
        return orjson.dumps(value, default=str).decode()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00")


def parse_list(text: str) -> list[Any] | None:
    """Return the items of a list of numbers as JSON, Python, NumPy or PostgreSQL prints it."""
    if not (found := _LIST.fullmatch(text)):
        return None
    try:
        items = [float(item) for item in found[found.lastindex or 0].replace(",", " ").split()]
    except ValueError:
        return parse_list(text.replace("null", "nan")) if "null" in text else None
    return [None if math.isnan(item) else item for item in items] if "n" in text.lower() else items


class CellReader:
    """Reads single cells of one column: text, JSON values, or those of a typed file."""

    def __init__(self, column: Column, missing: Missing, max_number: float = MAX_NUMBER) -> None:
        self.column, self.missing, self.max_number = column, missing, max_number
        self.strays: list[Stray] | None = None
        """If this is a list, `read_series` puts stray cells in it and reads them as missing."""
        self.keeps_digits = False
        """Whether to refuse a whole number that a float would round."""
        self.date_format = column.date_format
        self._read: Callable[[Any], Any] = getattr(self, f"_{column.holds}")
        self._is_no_word = word = missing.code if column.keeps_na else missing.word
        absences = {"label": missing.label, "category": word, "text": word}
        self._absent = absences.get(column.holds, missing.value)
        self._former = column.read_as and CellReader(column.read_as, Missing())

    def read(self, value: object) -> Any:
        """Return the stored value, or None for a missing one. Raise CellError if there is none."""
        if isinstance(value, str):
            value = trim(value)
            if self._absent(value):
                return None
        if self._former:
            with suppress(CellError):
                value = former if (former := self._former.read(value)) is not None else value
        return None if value is None else self._read(value)

    @cached_property
    def numbers(self) -> NumberReader:
        return NumberReader(self.column)

    def _number(self, value: object) -> float | None:
        return self._within_limits(
            self.numbers.read(value) if isinstance(value, str) else value, value
        )

    def _within_limits(self, given: Any, value: object) -> float | None:
        """Return what `NumberReader` made of a text, or a typed value, as a float."""
        if given is None:
            return None
        number = float(given) if isinstance(given, str) else given
        if isinstance(number, bool) or not isinstance(number, int | float | Decimal):
            raise StrayCellError(value, "is not a number")
        if number in self.missing.numbers:
            return None
        if not -self.max_number <= number <= self.max_number:
            limit = f"±{self.max_number:g} (`max_number`)"
            raise StrayCellError(value, f"is not a finite number within the limit of {limit}")
        is_long = self.keeps_digits and abs(float(number)) >= EXACT_UP_TO
        if is_long and str(given).lstrip("-").isdigit() and Decimal(given) != float(number):
            problem = "would lose its last digits in this column"
            raise CellError(value, f"{problem}. Upload the dataset again, with this row in it")
        return float(number)

    def _integer(self, value: Any) -> int | None:
        digits: Any = self.numbers.read(value) if isinstance(value, str) else value
        if (number := self._within_limits(digits, value)) is None:
            return None
        padded = isinstance(value, str) and re.match(PADDED, value)
        # Through Decimal, since a float would lose the last digits of a 64-bit integer.
        exact = Decimal((number and digits) or 0)
        if padded or exact != int(exact) or not -(2**63) <= exact < 2**63:
            raise CellError(value, "is not a plain 64-bit whole number, as the column's others are")
        return int(exact)

    def _boolean(self, value: object) -> bool:
        truth = (BOOLEANS | {"1": True, "0": False}).get(as_text(value).lower())
        if truth is None:
            raise CellError(value, "is neither true nor false")
        return truth

    def _flag(self, value: object) -> str | None:
        try:
            return as_text(self._boolean(value))
        except CellError:
            return self._category(value)

    def _category(self, value: object) -> str | None:
        text = normalize_category(as_text(value))
        if self._is_no_word(text):
            return None
        # pandas writes the code 7 as 7.0 once its column has a gap.
        return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(text)) else text

    def _label(self, value: object) -> str | None:
        text = unicodedata.normalize("NFC", as_text(value))
        if isinstance(value, list | dict) or re.match(LIST_OF_TEXTS, text):
            raise CellError(value, "is not a single label")
        return None if self.missing.label(text) else text

    def _text(self, value: object) -> str | None:
        return as_text(value) or None

    def _date(self, value: object) -> datetime:
        if isinstance(value, date):
            return in_utc(value)
        formats = [self.date_format] if self.date_format else [DAY_FIRST, MONTH_FIRST]
        text, last_year = as_text(value), self.column.last_year
        readings = {moment for one in formats if (moment := parse_date(text, one, last_year))}
        if len(readings) > 1:
            raise AmbiguousCellError(
                value, AMBIGUOUS_DATE, "Write it as YYYY-MM-DD", ASK_DATE_FORMAT
            )
        if not readings:
            like = f"{self.date_format} or " if self.date_format else ""
            raise StrayCellError(value, f"is not a date like {like}2024-12-31")
        return readings.pop()

    def _vector(self, value: object) -> list[float | None]:
        items = parse_list(value) if isinstance(value, str) else value
        if not isinstance(items, list):
            raise CellError(value, "is not a list of numbers")
        if len(items) != self.column.size:
            raise CellError(value, f"has {len(items)} numbers, not {self.column.size}")
        plain = {*map(type, items)} == {float} and math.hypot(*items) <= self.max_number
        if plain and not self.missing.numbers:
            return items
        numbers: list[float | None] = []
        try:
            for item in items:
                absent = item is None or (isinstance(item, str) and self._absent(item.strip()))
                numbers.append(None if absent else self._number(item))
        except CellError as error:
            error.position = len(numbers)
            raise
        return numbers
