"""From a column's profile to its kind, and to how its cells are read."""

import re
from dataclasses import dataclass, field
from typing import Literal

from vizinho.cells.dates import AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST
from vizinho.cells.numbers import DecimalMark
from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted
from vizinho.tables.column import Column
from vizinho.tables.convert.decimal_mark import ambiguous_number, default_decimal
from vizinho.tables.infer.column_profile import ColumnProfile
from vizinho.tables.location import LocatedCell, place

CellType = Literal["number", "date", "vector"]

# A judgement: up to this share, other cells are likelier to be mistakes than categories.
_STRAY_SHARE = 0.05
_NAME_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")
_IDENTIFIERS = frozenset(("id", "uuid", "guid"))
_RUN_TOGETHER = re.compile(r"(row|user|customer|passenger|patient|order|product|item|record)id")
_COUNTER = re.compile(r"unnamed: \d+|__index_level_\d+__|index|rownames|row_?(number|num|no)")

ASK_DECIMAL = "Say which with decimal=. or decimal=,"
ASK_DATE_FORMAT = f"Say which with date_format={DAY_FIRST} or date_format={MONTH_FIRST}"


def is_identifier_name(name: str) -> bool:
    """Tell whether a header is like id, user_id, PassengerId or id_cliente, but not paid."""
    words = [word.lower() for word in _NAME_WORDS.findall(name)]
    ends = {*words[:1], *words[-1:]}
    return bool(ends & _IDENTIFIERS or _RUN_TOGETHER.fullmatch(name.lower()))


def is_counter_name(name: str) -> bool:
    """Tell whether a header is one that data frames give to their row numbers."""
    return bool(_COUNTER.fullmatch(name.lower()))


def main_type(profile: ColumnProfile) -> CellType | None:
    """Return what the column holds but for a few strays: one cell, or up to 5%."""
    cell_types: tuple[CellType, ...] = ("number", "date", "vector")
    for cell_type in cell_types:
        strays = profile.filled - profile.counts[cell_type]
        if strays < profile.counts[cell_type] and strays <= max(1, _STRAY_SHARE * profile.filled):
            return cell_type
    return None


@dataclass
class ColumnTyper:
    """Turns profiles into columns, given what is known of their file."""

    unit: str
    delimiter: str | None
    decimal: DecimalMark | None
    notes: list[str] = field(default_factory=list)

    def refusal(
        self, profile: ColumnProfile, example: LocatedCell, problem: str
    ) -> InvalidInputError:
        """Return the error for one cell."""
        where = place(self.unit, example.line, profile.name)
        return InvalidInputError(f"{where}: {quoted(example.text)} {problem}")

    def column(self, profile: ColumnProfile) -> Column:
        """Return the column as its cells suggest. Any text is a category here."""
        name, counts = profile.name, profile.counts
        if not profile.filled and not profile.words:
            return Column(name=name, kind="ignored", holds="text", reason="no values")
        if counts["nested"]:
            return Column(name=name, kind="ignored", holds="text", reason="nested or binary values")
        if counts["flag"] == profile.filled > 0:
            return Column(name=name, kind="category", holds="flag")
        cell_type = main_type(profile)
        if cell_type == "number" and profile.code:
            self.notes.append(
                f"{quoted(name)} holds codes, not amounts: "
                f"{quoted(profile.code)} has a leading zero"
            )
            return Column(name=name, kind="category", holds="category")
        if cell_type is None:
            return Column(name=name, kind="category", holds="category")
        self.refuse_strays(profile, cell_type, f"categorical={name} or ignore={name}")
        if cell_type == "vector":
            size = next(iter(profile.sizes))
            if not size:
                return Column(name=name, kind="ignored", holds="text", reason="empty lists")
            return Column(name=name, kind="vector", holds="vector", size=size)
        return self.number(profile) if cell_type == "number" else self._date(profile)

    def refuse_strays(self, profile: ColumnProfile, cell_type: CellType, otherwise: str) -> None:
        """Raise for the first cell that is not of the column's type."""
        if strays := [example for other, example in profile.examples.items() if other != cell_type]:
            raise self.refusal(
                profile,
                min(strays),
                f"is not a {cell_type}. Correct it, declare it with missing=, or pass {otherwise}",
            )

    def number(self, profile: ColumnProfile) -> Column:
        """Return a number column, with its decimal mark settled."""
        seen, name = profile.decimals, quoted(profile.name)
        self._refuse_mixture(profile, list(seen.evidence.values()), "has another decimal mark")
        decimal, grouped = seen.proven or self.decimal, profile.grouped
        if seen.ambiguous and not seen.proven:
            text = seen.ambiguous.text
            decimal = decimal or default_decimal(text, None, self.delimiter)
            if decimal is None:
                raise self.refusal(
                    profile, seen.ambiguous, f"{ambiguous_number(text)}. {ASK_DECIMAL}"
                )
            if decimal not in text:
                grouped = decimal == ","
                self.notes.append(
                    f"In {name}, the mark in {quoted(text)} was read as separating thousands; "
                    f"if it marks decimals, pass decimal={'.' if grouped else ','}"
                )
        if profile.percent:
            self.notes.append(f"In {name}, percentages count as written: 12% is 12")
        return Column(
            name=profile.name,
            kind="number",
            holds="number",
            decimal=decimal or ".",
            grouped=grouped,
        )

    def _date(self, profile: ColumnProfile) -> Column:
        order = profile.order
        self._refuse_mixture(
            profile, list(order.evidence.values()), "orders day and month otherwise"
        )
        if order.ambiguous and not order.date_format:
            raise self.refusal(profile, order.ambiguous, f"{AMBIGUOUS_DATE}. {ASK_DATE_FORMAT}")
        return Column(name=profile.name, kind="date", holds="date", date_format=order.date_format)

    def _refuse_mixture(
        self, profile: ColumnProfile, evidence: list[LocatedCell], problem: str
    ) -> None:
        if len(evidence) > 1:
            first, second = evidence
            than = f"than {quoted(first.text)} in {self.unit} {first.line}"
            raise self.refusal(profile, second, f"{problem} {than}. Write the column one way")

    def ignored_column(self, profile: ColumnProfile, reason: str) -> Column:
        """Return an ignored column: typed where that is safe, and never a cause to refuse."""
        try:
            column = ColumnTyper(self.unit, self.delimiter, self.decimal).column(profile)
        except InvalidInputError:
            column = None
        # Past 2**53, a float64 would lose the last digits of a whole number.
        inexact = max(-profile.low, profile.high) >= 2**53
        if column is None or column.holds == "category" or inexact or len(profile.sizes) > 1:
            column = Column(name=profile.name, kind="ignored", holds="text")
        return column.ignored(reason)
