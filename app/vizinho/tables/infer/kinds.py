"""From a column's survey to its kind, and to how its cells are read."""

import re
from dataclasses import dataclass, field
from typing import Literal

from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted
from vizinho.tables.cells.dates import DAY_FIRST, MONTH_FIRST, UNDECIDED
from vizinho.tables.cells.separators import customary_decimal, undecided
from vizinho.tables.column import Column, Mark
from vizinho.tables.infer.survey import Survey
from vizinho.tables.wording import Example, place

Sort = Literal["number", "date", "vector"]

_STRAY_SHARE = 0.05
_NAME_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")
_IDENTIFIERS = frozenset(("id", "uuid", "guid"))
_RUN_TOGETHER = re.compile(r"(row|user|customer|passenger|patient|order|product|item|record)id")
_COUNTER = re.compile(r"unnamed: \d+|__index_level_\d+__|index|rownames|row_?(number|num|no)")

ASK_DECIMAL = "Say which with decimal=. or decimal=,"
ASK_DATE_FORMAT = f"Say which with date_format={DAY_FIRST} or date_format={MONTH_FIRST}"


def names_identifier(name: str) -> bool:
    """Tell whether a header is like id, user_id, PassengerId or id_cliente, but not paid."""
    words = [word.lower() for word in _NAME_WORDS.findall(name)]
    ends = {*words[:1], *words[-1:]}
    return bool(ends & _IDENTIFIERS or _RUN_TOGETHER.fullmatch(name.lower()))


def names_counter(name: str) -> bool:
    """Tell whether a header is one that data frames give to their row numbers."""
    return bool(_COUNTER.fullmatch(name.lower()))


def main_sort(survey: Survey) -> Sort | None:
    """Return what the column holds but for a few strays: one cell, or up to 5%."""
    sorts: tuple[Sort, ...] = ("number", "date", "vector")
    for sort in sorts:
        strays = survey.filled - survey.counts[sort]
        if strays < survey.counts[sort] and strays <= max(1, _STRAY_SHARE * survey.filled):
            return sort
    return None


@dataclass
class Judge:
    """Turns surveys into columns, given what is known of their file."""

    unit: str
    delimiter: str | None
    decimal: Mark | None
    notes: list[str] = field(default_factory=list)

    def refusal(self, survey: Survey, example: Example, problem: str) -> InvalidInputError:
        """Return the error for one cell."""
        where = place(self.unit, example.line, survey.name)
        return InvalidInputError(f"{where}: {quoted(example.text)} {problem}")

    def column(self, survey: Survey) -> Column:
        """Return the column as its cells suggest. Any text is a category, so far."""
        name, counts = survey.name, survey.counts
        if not survey.filled and not survey.words:
            return Column(name=name, kind="ignored", holds="text", reason="no values")
        if counts["nested"]:
            return Column(name=name, kind="ignored", holds="text", reason="nested or binary values")
        if counts["flag"] == survey.filled > 0:
            return Column(name=name, kind="category", holds="flag")
        sort = main_sort(survey)
        if sort == "number" and survey.code:
            self.notes.append(
                f"{quoted(name)} holds codes, not amounts: {quoted(survey.code)} has a leading zero"
            )
            return Column(name=name, kind="category", holds="category")
        if sort is None:
            return Column(name=name, kind="category", holds="category")
        self.refuse_strays(survey, sort, f"categorical={name} or ignore={name}")
        if sort == "vector":
            size = next(iter(survey.sizes))
            if not size:
                return Column(name=name, kind="ignored", holds="text", reason="empty lists")
            return Column(name=name, kind="vector", holds="vector", size=size)
        return self.number(survey) if sort == "number" else self._date(survey)

    def refuse_strays(self, survey: Survey, sort: Sort, otherwise: str) -> None:
        """Raise for the first cell that is not of the column's sort."""
        if strays := [example for other, example in survey.examples.items() if other != sort]:
            raise self.refusal(
                survey,
                min(strays),
                f"is not a {sort}. Correct it, declare it with missing=, or pass {otherwise}",
            )

    def number(self, survey: Survey) -> Column:
        """Return a number column, with its separators settled."""
        seen, name = survey.separators, quoted(survey.name)
        self._refuse_mixture(survey, list(seen.proofs.values()), "has another decimal mark")
        decimal, grouped = seen.proven or self.decimal, survey.grouped
        if seen.doubt and not seen.proven:
            text = seen.doubt.text
            decimal = decimal or customary_decimal(text, None, self.delimiter)
            if decimal is None:
                raise self.refusal(survey, seen.doubt, f"{undecided(text)}. {ASK_DECIMAL}")
            if decimal not in text:
                grouped = decimal == ","
                self.notes.append(
                    f"In {name}, the mark in {quoted(text)} was read as separating thousands; "
                    f"if it marks decimals, pass decimal={'.' if grouped else ','}"
                )
        if survey.percent:
            self.notes.append(f"In {name}, percentages count as written: 12% is 12")
        return Column(
            name=survey.name, kind="number", holds="number", decimal=decimal or ".", grouped=grouped
        )

    def _date(self, survey: Survey) -> Column:
        order = survey.order
        self._refuse_mixture(survey, list(order.proofs.values()), "orders day and month otherwise")
        if order.doubt and not order.date_format:
            raise self.refusal(survey, order.doubt, f"{UNDECIDED}. {ASK_DATE_FORMAT}")
        return Column(name=survey.name, kind="date", holds="date", date_format=order.date_format)

    def _refuse_mixture(self, survey: Survey, proofs: list[Example], problem: str) -> None:
        if len(proofs) > 1:
            first, second = proofs
            than = f"than {quoted(first.text)} in {self.unit} {first.line}"
            raise self.refusal(survey, second, f"{problem} {than}. Write the column one way")

    def bystander(self, survey: Survey, reason: str) -> Column:
        """Return an ignored column: typed where that is safe, and never a cause to refuse."""
        try:
            column = Judge(self.unit, self.delimiter, self.decimal).column(survey)
        except InvalidInputError:
            column = None
        inexact = max(-survey.low, survey.high) >= 2**53
        if column is None or column.holds == "category" or inexact or len(survey.sizes) > 1:
            column = Column(name=survey.name, kind="ignored", holds="text")
        return column.ignored(reason)
