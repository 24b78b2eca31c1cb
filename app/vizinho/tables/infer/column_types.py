"""From a column's profile to its kind, and to how its cells are read."""

import re
from dataclasses import dataclass, field, replace

from vizinho.cells.dates import AMBIGUOUS_DATE
from vizinho.cells.numbers import OTHER_MARK, DecimalMark
from vizinho.cells.units import CLOCKS, DATED_CLOCK, is_currency
from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_reader import ASK_DATE_FORMAT
from vizinho.tables.convert.number_reader import ASK_DECIMAL, ambiguous_number
from vizinho.tables.evidence import LocatedCell, cell_refusal
from vizinho.tables.infer.main_type import main_type
from vizinho.tables.infer.profile import Profile
from vizinho.tables.schema import percent_note
from vizinho.vocabulary import EXACT_UP_TO

_NAME_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")
_IDENTIFIERS = frozenset(("id", "uuid", "guid"))
_RUN_TOGETHER = re.compile(r"(row|user|customer|passenger|patient|order|product|item|record)id")
_REGION_CODE = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM")


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _NAME_WORDS.findall(name)]


def is_identifier_name(name: str) -> bool:
    """Tell whether a header is like id, user_id, PassengerId or id_cliente, but not paid."""
    words = name_words(name)
    ends = {*words[:1], *words[-1:]}
    return bool(ends & _IDENTIFIERS or _RUN_TOGETHER.fullmatch(name.lower()))


def keeps_na(profile: Profile) -> bool:
    """Tell whether a column holds codes like EU and AS, among which NA is one more."""
    words = profile.words
    codes = sum(bool(_REGION_CODE.fullmatch(word)) for word in words)
    all_short = all(word.isupper() and 2 <= len(word) <= 5 for word in words)
    return codes > 0 and "YES" not in words and (all_short or 2 * codes >= len(words))


@dataclass
class ColumnTyper:
    """Turns profiles into columns, given what is known of their file."""

    unit: str
    delimiter: str | None
    stated: DecimalMark | None
    decimal: DecimalMark | None
    """The stated mark, or else the one that the file's number columns prove."""
    has_odd_commas: bool
    """Whether some column has decimal commas, but too few to speak for the file."""
    notes: list[str] = field(default_factory=list)

    def _refusal(self, profile: Profile, cell: LocatedCell, problem: str) -> InvalidInputError:
        return cell_refusal(self.unit, cell.line, profile.name, f"{quoted(cell.text)} {problem}")

    def column(self, profile: Profile) -> Column:
        """Return the column as its cells suggest. Any text is a category here."""
        name, cell_type = profile.name, main_type(profile)
        if not profile.filled and not profile.words:
            return (
                self.number(profile)
                if profile.began_with_number
                else Column.unused(name, "no values")
            )
        if profile.counts["nested"]:
            return Column.unused(name, "nested or binary values")
        if profile.is_all("flag"):
            return Column(name=name, kind="category", holds="flag")
        if code := cell_type == "number" and profile.code:
            note = f"{quoted(name)} holds codes, not amounts: {quoted(code)} has a leading zero"
            self.notes.append(note)
        numbers = profile.numbers
        # A float would round these, and no column of integers holds them.
        long = _are_whole(profile) and (numbers.low < -(2**63) or numbers.high > 2**63)
        if code or long or cell_type is None:
            return Column(name=name, kind="category", holds="category")
        if cell_type == "vector":
            size = next(iter(profile.sizes))
            if not size:
                return Column.unused(name, "empty lists")
            return Column(name=name, kind="vector", holds="vector", size=size)
        return self.number(profile) if cell_type == "number" else self._date(profile)

    def number(self, profile: Profile) -> Column:
        """Return a number column, with its decimal mark and its unit settled."""
        numbers, name = profile.numbers, quoted(profile.name)
        decimal, unit = self._decimal(profile), numbers.column_unit.unit
        grouping = [marks for marks in numbers.marks.ambiguous if marks.decimal != decimal]
        if grouping and not (self.stated or numbers.marks.proven):
            text = numbers.marks.first[grouping[0]].text
            self.notes.append(
                f"In {name}, the mark in {quoted(text)} was read as separating thousands; "
                f"if it marks decimals, pass decimal={grouping[0].decimal}"
            )
        if unit.key == "%":
            self.notes.append(percent_note(profile.name))
        elif unit.key in CLOCKS:
            short = ", and 45:30 is minutes and seconds" if numbers.minutes_first else ""
            days = (
                ", and the day after a time is left out" if numbers.cells(DATED_CLOCK.key) else ""
            )
            self.notes.append(f"In {name}, times count as seconds{short}{days}")
        elif unit.key and not is_currency(unit.text):
            self.notes.append(f"{name} holds numbers in {quoted(unit.text)}")
        for sentinel in [] if grouping else numbers.sentinels:
            self.notes.append(
                f"In {name}, {sentinel:.10g} lies far from the other numbers; "
                f"if it stands for no value, pass missing={sentinel:.10g}"
            )
        # The tally has 1,200 as 1.2.
        largest = max(numbers.largest(""), 1000 * bool(grouping))
        exact = _are_whole(profile) and EXACT_UP_TO <= largest <= 2**63
        return Column(
            name=profile.name,
            kind="number",
            holds="integer" if exact else "number",
            decimal=decimal,
            grouped=numbers.marks.has_thousands(decimal),
            unit=unit.text,
            largest=None if unit.key else largest,
            is_time=unit.key in CLOCKS,
            minutes_first=numbers.minutes_first,
        )

    def _decimal(self, profile: Profile) -> DecimalMark:
        """Return a column's decimal mark. A cell with the other one is then a stray."""
        tally = profile.numbers.marks
        if decimal := self.stated or tally.proven or self.decimal:
            return decimal
        for marks in tally.ambiguous:
            # Semicolons hint at decimal commas, but too weakly to divide a value by a thousand.
            hinted = marks.decimal == "," and self.delimiter == ";"
            if hinted and tally.likeliest == ",":
                return ","
            if hinted or (self.has_odd_commas and not tally.likeliest):
                problem = f"{ambiguous_number(marks)}. {ASK_DECIMAL}"
                raise self._refusal(profile, tally.first[marks], problem)
        return "."

    def _date(self, profile: Profile) -> Column:
        dates, name = profile.dates, profile.name
        if len(dates.proofs) > 1 and not dates.stated:
            first, second = dates.proofs.values()
            than = f"than {quoted(first.text)} in {self.unit} {first.line}"
            problem = f"orders day and month otherwise {than}. Write the column one way"
            raise self._refusal(profile, second, problem)
        if dates.ambiguous and not dates.date_format:
            raise self._refusal(profile, dates.ambiguous, f"{AMBIGUOUS_DATE}. {ASK_DATE_FORMAT}")
        last_year = dates.last_year(name)
        if years := dates.short_years(last_year):
            read_as = " to ".join(map(str, sorted({min(years), max(years)})))
            self.notes.append(f"In {quoted(name)}, two-digit years were read as {read_as}")
        column = Column(name=name, kind="date", holds="date", last_year=last_year)
        return column.changed(date_format=dates.date_format)

    def ignored_column(self, profile: Profile, reason: str) -> Column:
        """Return an ignored column: typed where that is safe, and never a cause to refuse."""
        text = Column.unused(profile.name, reason)
        try:
            column = replace(self, notes=[]).column(profile)
        except InvalidInputError:
            return text
        numbers, holds = profile.numbers, column.holds
        if column.kind == "number":
            mixed = numbers.marks.proofs(OTHER_MARK[column.decimal])
            key = numbers.column_unit.unit.key
            # 2 kg stays as it was written, so that a later 3 lb is welcome too.
            uniform = key in ("", "%") and numbers.cells(key) == profile.filled
            fits = uniform or (is_currency(column.unit or "") and not profile.strays)
            is_safe = fits and not mixed and max(-numbers.low, numbers.high) < EXACT_UP_TO
        else:
            is_safe = holds in profile.counts and profile.is_all(holds) and len(profile.sizes) <= 1
        return column.ignored(reason) if is_safe else text


def _are_whole(profile: Profile) -> bool:
    """Tell whether the numbers are all written as plain whole ones."""
    numbers = profile.numbers
    return numbers.cells("") == profile.counts["number"] and not numbers.fractional
