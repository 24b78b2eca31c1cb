"""Profiling a column in one pass: the counts from which its kind is inferred."""

import re
from collections import defaultdict
from itertools import islice

import numpy as np
import polars as pl

from vizinho.arrays import Mask
from vizinho.cells.dates import DAY_FIRST, parse_date, quick_dates
from vizinho.cells.durations import typed_seconds
from vizinho.cells.missing import Missing
from vizinho.cells.numbers import FEW_CELLS
from vizinho.cells.quantities import Marks, Quantity, quick_quantities, read_quantity
from vizinho.cells.units import ELAPSED, NO_UNIT, Unit, unit_key
from vizinho.formats.names import SHOWN
from vizinho.models.options import FileOptions
from vizinho.tables.convert.cell_reader import (
    BOOLEANS,
    as_text,
    normalize_category,
    parse_list,
)
from vizinho.tables.convert.series import distinct, is_number_list
from vizinho.tables.evidence import LocatedCell
from vizinho.tables.infer.date_tally import DateTally
from vizinho.tables.infer.number_tally import MOST_CODED_LEVELS, NumberTally
from vizinho.vocabulary import EXACT_UP_TO

# Past this many distinct words a column is no category, so remembering more would only cost memory.
_MOST_WORDS = 100_000
# Enough to show that a column has decimal points; more cells would slow wide tables.
_HEAD_CELLS = 16
_SAMPLED_QUANTITIES = 20_000
_STARTS_AS_NUMBER = re.compile(r"\s*[+-]?\d")
_DIGIT = re.compile(r"\d")
_SMALL_INTEGER = re.compile(r"-?[0-9]{1,4}")
# Five digits or more, as postcodes have; shorter ones, such as 01 or 0930, are read as numbers.
_PADDED_CODE = r"^\s*0[0-9]{4,}\s*$"
# Among values that repeat, 1.10 may be another than 1.1.
_SPELLED_CODE = re.compile(r"\.[0-9]+0$|^[+0][0-9]")
_LONG_LIST = re.compile(r"\[[-+.,0-9eE\s]{200,}\]")
_LEVEL = re.compile(r".*\d.*|[A-Z]{1,2}", re.DOTALL)
# Sentences have three words or more on average.
PROSE_SPACES = 2


class Profile:
    """Counts a column's numbers, dates, vectors, truth values and words."""

    def __init__(self, name: str, options: FileOptions, missing: Missing) -> None:
        self.name, self.missing, self.thousands = name, missing, options.thousands
        self.numbers, self.dates = NumberTally(), DateTally(options.date_format)
        self.counts = dict.fromkeys(("number", "date", "vector", "flag", "word", "nested"), 0)
        self.sizes: dict[int, None] = {}
        """The lengths of the vectors, in the order met."""
        self.began_with_number = False
        """In a column with no values, this shows markers such as -999, and so its kind."""
        self.none_words = 0
        """Cells like "None": missing among numbers, but a value among words."""
        self.stray_words: dict[str, int] = {}
        """A few of the distinct words, and how often each came."""
        self.words: set[str] = set()
        """The distinct cells, apart from plain numbers and the dates read in bulk."""
        self.plain_words = 0
        """Those that are not like 3+ or G, which may be levels of a scale of numbers."""
        self._padded: set[str] = set()
        self._has_plain_points = False
        self._remembered = 0
        self._spaces = 0

    @property
    def filled(self) -> int:
        """How many cells are not missing."""
        return sum(self.counts.values())

    @property
    def strays(self) -> int:
        """How many cells are not numbers in the column's unit."""
        unit, fitting, _ = self.numbers.column_unit
        lone = [n for word, n in self.stray_words.items() if unit_key(word) == unit.key]
        return self.filled - fitting - sum(lone)

    def is_all(self, cell_type: str) -> bool:
        """Whether there are cells that are not missing, and all are of this type."""
        return self.counts[cell_type] == self.filled > 0

    @property
    def mostly_differs(self) -> bool:
        values, cells = len(self.words), self._remembered
        if (
            len(self.numbers.sample) <= MOST_CODED_LEVELS
            and (bare := self.numbers.cells(""))
            and not self.code
        ):
            values, cells = values + min(len(self.numbers.sample), bare), cells + bare
        return 2 * values > cells or len(self.words) >= _MOST_WORDS

    @property
    def is_prose(self) -> bool:
        """Whether the cells are sentences rather than names."""
        return self._spaces >= PROSE_SPACES * self._remembered > 0

    @property
    def is_constant(self) -> bool:
        if self.filled and not self.strays:
            return self.numbers.low == self.numbers.high
        return len(self.words) == 1 and self._remembered >= self.filled

    @property
    def code(self) -> str | None:
        """A cell like the postcode 02134, if there is one. Three zeros suggest padded amounts."""
        least = min(map(str.strip, self._padded), default="000")
        return None if least.startswith("000") or self.numbers.marks.first else least

    def plain_dtype(self, first: pl.Series) -> pl.DataType | None:
        """Return a type to parse the column as, if its `first` cells settle its notation."""
        texts = [text for text in first.to_list() if text is not None]
        if self.dates.stated or not texts:
            return None
        # Longer ones may be codes, whose leading zeros count.
        if all(map(_SMALL_INTEGER.fullmatch, texts)):
            return pl.Int64()
        if first.cast(pl.Float64, strict=False).null_count() > first.null_count():
            return None
        if 2 * len(set(texts)) <= len(texts) and any(map(_SPELLED_CODE.search, texts)):
            return None
        read = (read_quantity(text, self.thousands) for text in texts[:_HEAD_CELLS])
        points = (one for one in read if one and one.marks == Marks.POINT)
        self._has_plain_points = len([*islice(points, 2)]) == 2
        return pl.Float64() if self._has_plain_points else None

    def add(self, cells: pl.Series, lines: pl.Series) -> pl.Series | None:
        """Count a batch of simplified cells. Return them as numbers if all are plainly so."""
        dtype, filled = cells.dtype, len(cells) - cells.null_count()
        if self.missing.numbers and not self.filled:
            firsts = cells.drop_nulls().head(FEW_CELLS)
            self.began_with_number |= any(_STARTS_AS_NUMBER.match(str(cell)) for cell in firsts)
        if dtype.is_integer() or dtype.is_float():
            self._add_typed(cells, NO_UNIT)
            self.numbers.fractional |= dtype.is_float()
            if self._has_plain_points and filled:
                self.numbers.marks.add(Marks.POINT, filled, LocatedCell(lines[0], ""))
            return cells
        if dtype == pl.String:
            return self._add_text(cells, lines)
        if dtype.is_decimal():
            self._add_typed(cells, NO_UNIT)
            self.numbers.fractional |= bool(dtype.scale)  # type: ignore[attr-defined]
        elif dtype in (pl.Time, pl.Duration):
            self._add_typed(typed_seconds(cells), ELAPSED)
        elif dtype == pl.Datetime:
            self.counts["date"] += filled
            self._add_years(cells)
        elif is_number_list(dtype):
            self.counts["vector"] += filled
            sizes = cells.arr.len() if dtype == pl.Array else cells.list.len()
            self.sizes |= dict.fromkeys(sizes.drop_nulls().unique(maintain_order=True))
        elif dtype.is_nested() or dtype == pl.Binary:
            self.counts["nested"] += filled
        else:
            texts = [None if value is None else as_text(value) for value in cells.to_list()]
            self._add_text(pl.Series(texts, dtype=pl.String), lines)
        return None

    def _add_typed(self, numbers: pl.Series, unit: Unit) -> None:
        values = self.missing.blanked(numbers.cast(pl.Float64).to_numpy())
        before = self.numbers.cells(unit.key)
        self.numbers.add(values, unit)
        self.counts["number"] += self.numbers.cells(unit.key) - before
        if unit.key:
            self.numbers.take_sample(values)

    def _add_years(self, dates: pl.Series) -> None:
        self.dates.years.update(dates.dt.year().drop_nulls().unique())

    def _add_text(self, cells: pl.Series, lines: pl.Series) -> pl.Series | None:
        numbers, unread = None, np.ones(len(cells), np.bool_)
        if not self._fits_stated_dates(cells):
            numbers, unread = self._add_numbers(cells, lines)
        if len(cells) > FEW_CELLS and unread[0] and parse_date(cells[0] or "", DAY_FIRST):
            dates = quick_dates(cells)
            self.counts["date"] += len(dates) - dates.null_count()
            self._add_years(dates)
            numbers, unread = None, unread & dates.is_null().to_numpy()
        singles: defaultdict[Unit, list[tuple[float, int]]] = defaultdict(list)
        for text, count, row in distinct(cells, unread):
            if not self.missing.value(text):
                numbers = None
                if quantity := self._add_cell(text, count, lines, row):
                    singles[quantity.unit].append((float(quantity.digits), count))
            elif not self.missing.word(text):
                self.none_words += count
                self._remember(text, count)
        for unit, pairs in singles.items():
            values, counts = zip(*pairs, strict=True)
            self.numbers.add(np.array(values), unit, sum(counts))
            self.numbers.take_sample(np.array(values))
        if max(-self.numbers.low, self.numbers.high) >= EXACT_UP_TO:
            # 6e23 is whole, but was written as a float.
            self.numbers.fractional |= cells.str.contains(r"(?i)[0-9.,]e[-+]?[0-9]|inf").any()
        if self.numbers.high >= 100 and not self.numbers.marks.first:
            padded = cells.str.contains(_PADDED_CODE)
            self._padded.update(cells.filter(padded).sort().head(1) if padded.any() else ())
            if self.code:
                for text, count, _ in distinct(
                    cells, cells.str.contains(r"^\s*\d+\s*$").fill_null(False).to_numpy()
                ):
                    self._remember(text, count)
        return numbers

    def _add_numbers(self, cells: pl.Series, lines: pl.Series) -> tuple[pl.Series | None, Mask]:
        """Count what can be read in bulk. Return any plain numbers, and the cells that are left."""
        cells = self.missing.blanked_cells(cells)
        values, _, codes, units = quantities = quick_quantities(cells, self.thousands)
        if (unread := np.isnan(values)).all():
            return None, unread
        values, tally = self.missing.blanked(values), self.numbers
        counted = ~np.isnan(values)
        self.counts["number"] += int(np.count_nonzero(counted))
        tally.take_sample(values)
        for marks, alike in quantities.by_marks():
            row = int(alike.argmax())
            first = LocatedCell(lines[row], cells[row].strip())
            tally.marks.add(marks, int(np.count_nonzero(alike)), first)
        for code, unit in enumerate(units):
            tally.add(values[codes == code] if len(units) > 1 else values, unit)
        if len(units) > 1 and len(self.words) < _MOST_WORDS:
            # Enough to tell whether they mostly differ, should the column turn out to be text.
            sampled = counted & (codes > 0) & (np.arange(len(cells)) < _SAMPLED_QUANTITIES)
            for text, count, _ in distinct(cells, sampled):
                self._remember(text, count)
        settled = {marks.decimal for marks in tally.marks.ambiguous} <= {tally.marks.proven}
        is_plain = settled and tally.is_stored_as_read
        return pl.Series(values, nan_to_null=True) if is_plain else None, unread

    def _fits_stated_dates(self, cells: pl.Series) -> bool:
        """Tell whether `date_format` claims cells, like 20240131, that are numbers too."""
        if not (stated := self.dates.stated):
            return False
        texts = [text.strip() for text in cells.drop_nulls().head(FEW_CELLS)]
        return all(
            self.missing.value(t) or parse_date(t, stated) for t in texts if _DIGIT.search(t)
        )

    def _add_cell(self, text: str, count: int, lines: pl.Series, row: int) -> Quantity | None:
        """Count one distinct text, and return it if it is a number."""
        cell_type, quantity = "flag" if text.lower() in BOOLEANS else "word", None
        if text[0] in "[({" and (size := _list_size(text)):
            cell_type = "vector"
            self.sizes[size] = None
        elif _DIGIT.search(text) or "inf" in text[:4].lower():
            quantity = read_quantity(text, self.thousands)
            is_number = quantity is not None and quantity.unit.known
            if (self.dates.stated or not is_number) and self.dates.observe(
                text, lines[row], only_stated=is_number
            ):
                cell_type, quantity = "date", None
            elif quantity:
                if quantity.marks:
                    self.numbers.marks.add(quantity.marks, count, LocatedCell(lines[row], text))
                if float(quantity.digits) in self.missing.numbers:
                    return None
                cell_type = "number"
        self.counts[cell_type] += count
        if cell_type in ("word", "flag"):
            self.plain_words += 0 if _LEVEL.fullmatch(text) else count
            if len(self.stray_words) <= SHOWN or text in self.stray_words:
                self.stray_words[text] = self.stray_words.get(text, 0) + count
        if quantity is None or quantity.unit.key:
            self._remember(text, count)
        return quantity

    def _remember(self, text: str, count: int) -> None:
        if len(self.words) < _MOST_WORDS:
            self.words.add(normalize_category(text[:200]))
            self._remembered += count
            self._spaces += count * text.count(" ")


def _list_size(text: str) -> int:
    # An embedding is parsed once, when its rows are read.
    if "," in text and _LONG_LIST.fullmatch(text):
        return text.count(",") + 1
    return len(parse_list(text) or ())
