"""From a column's profile to its kind, and to how its cells are read."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from vizinho.cells.dates import AMBIGUOUS_DATE, DAY_FIRST, MONTH_FIRST
from vizinho.cells.numbers import DecimalMark, ambiguous_number
from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted
from vizinho.tables.column import Column
from vizinho.tables.convert.decimal_mark import default_decimal
from vizinho.tables.evidence import Evidence, LocatedCell, cell_refusal
from vizinho.tables.infer.profile import Profile

_NAME_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")
_IDENTIFIERS = frozenset(("id", "uuid", "guid"))
_RUN_TOGETHER = re.compile(r"(row|user|customer|passenger|patient|order|product|item|record)id")

ASK_DECIMAL = "Say which with decimal=. or decimal=,"
ASK_DATE_FORMAT = f"Say which with date_format={DAY_FIRST} or date_format={MONTH_FIRST}"


def is_identifier_name(name: str) -> bool:
    """Tell whether a header is like id, user_id, PassengerId or id_cliente, but not paid."""
    words = [word.lower() for word in _NAME_WORDS.findall(name)]
    ends = {*words[:1], *words[-1:]}
    return bool(ends & _IDENTIFIERS or _RUN_TOGETHER.fullmatch(name.lower()))


@dataclass
class ColumnTyper:
    """Turns profiles into columns, given what is known of their file."""

    unit: str
    delimiter: str | None
    decimal: DecimalMark | None
    notes: list[str] = field(default_factory=list)

    def _refusal(self, profile: Profile, cell: LocatedCell, problem: str) -> InvalidInputError:
        return cell_refusal(self.unit, cell.line, profile.name, f"{quoted(cell.text)} {problem}")

    def column(self, profile: Profile) -> Column:
        """Return the column as its cells suggest. Any text is a category here."""
        name, cell_type = profile.name, profile.main_type
        if not profile.filled and not profile.words:
            return Column.unused(name, "no values")
        if profile.counts["nested"]:
            return Column.unused(name, "nested or binary values")
        if profile.is_all("flag"):
            return Column(name=name, kind="category", holds="flag")
        if code := cell_type == "number" and profile.code:
            note = f"{quoted(name)} holds codes, not amounts: {quoted(code)} has a leading zero"
            self.notes.append(note)
        if code or cell_type is None:
            return Column(name=name, kind="category", holds="category")
        self.refuse_strays(profile, cell_type, f"categorical={name} or ignore={name}")
        if cell_type == "vector":
            size = next(iter(profile.sizes))
            if not size:
                return Column.unused(name, "empty lists")
            return Column(name=name, kind="vector", holds="vector", size=size)
        return self.number(profile) if cell_type == "number" else self._date(profile)

    def refuse_strays(self, profile: Profile, cell_type: str, otherwise: str) -> None:
        """Raise for the first cell that is not of the column's type."""
        if strays := [example for other, example in profile.examples.items() if other != cell_type]:
            advice = f"Correct it, declare it with missing=, or pass {otherwise}"
            raise self._refusal(profile, min(strays), f"is not a {cell_type}. {advice}")

    def number(self, profile: Profile) -> Column:
        """Return a number column, with its decimal mark settled."""
        seen, name = profile.decimals, quoted(profile.name)
        self._refuse_mixture(profile, seen, "has another decimal mark")
        decimal, grouped = seen.proven or self.decimal, profile.grouped
        if seen.ambiguous and not seen.proven:
            text = seen.ambiguous.text
            decimal = decimal or default_decimal(text, None, self.delimiter)
            if decimal is None:
                problem = f"{ambiguous_number(text)}. {ASK_DECIMAL}"
                raise self._refusal(profile, seen.ambiguous, problem)
            if decimal not in text:
                grouped = decimal == ","
                self.notes.append(
                    f"In {name}, the mark in {quoted(text)} was read as separating thousands; "
                    f"if it marks decimals, pass decimal={'.' if grouped else ','}"
                )
        if profile.percent:
            self.notes.append(f"In {name}, percentages count as written: 12% is 12")
        column = Column(name=profile.name, kind="number", holds="number")
        return column.changed(decimal=decimal or ".", grouped=grouped)

    def _date(self, profile: Profile) -> Column:
        order = profile.order
        self._refuse_mixture(profile, order, "orders day and month otherwise")
        if order.ambiguous and not order.date_format:
            raise self._refusal(profile, order.ambiguous, f"{AMBIGUOUS_DATE}. {ASK_DATE_FORMAT}")
        return Column(name=profile.name, kind="date", holds="date", date_format=order.date_format)

    def _refuse_mixture(self, profile: Profile, evidence: Evidence[Any], problem: str) -> None:
        if len(evidence.proofs) > 1:
            first, second = evidence.proofs.values()
            than = f"than {quoted(first.text)} in {self.unit} {first.line}"
            raise self._refusal(profile, second, f"{problem} {than}. Write the column one way")

    def ignored_column(self, profile: Profile, reason: str) -> Column:
        """Return an ignored column: typed where that is safe, and never a cause to refuse."""
        try:
            column = replace(self, notes=[]).column(profile)
        except InvalidInputError:
            return Column.unused(profile.name, reason)
        # Past 2**53, a float64 would lose the last digits of a whole number.
        inexact = max(-profile.low, profile.high) >= 2**53
        if column.holds == "category" or inexact or len(profile.sizes) > 1:
            return Column.unused(profile.name, reason)
        return column.ignored(reason)
