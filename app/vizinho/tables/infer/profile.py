"""Profiling a column in one pass: the counts from which its kind is inferred."""

import math
import re

import numpy as np
import polars as pl

from vizinho.cells.dates import DAY_FIRST, MONTH_FIRST, parse_date, quick_dates
from vizinho.cells.missing import Missing
from vizinho.cells.numbers import FEW_CELLS, cast_numbers
from vizinho.formats.names import SHOWN
from vizinho.models.options import FileOptions
from vizinho.tables.convert.cell_reader import BOOLEANS, as_text, normalize_category, parse_list
from vizinho.tables.convert.decimal_mark import DecimalDetector
from vizinho.tables.convert.series import bounds, distinct, is_number_list
from vizinho.tables.evidence import Evidence, LocatedCell

# Past this many distinct words a column is no category, so remembering more would only cost memory.
_MOST_WORDS = 100_000
# A judgement: up to this share, other cells are likelier to be mistakes than categories.
_STRAY_SHARE = 0.05
_DIGIT = re.compile(r"\d")
_SMALL_INTEGER = re.compile(r"-?[0-9]{1,4}")
# Five digits or more, as postcodes have; shorter ones, such as 01 or 0930, are read as numbers.
_PADDED_CODE = r"^\s*0[0-9]{4,}\s*$"
_LONG_LIST = re.compile(r"\[[-+.,0-9eE\s]{200,}\]")


class DateOrderDetector(Evidence[str]):
    """What a column's cells have shown so far about the order of day and month."""

    def __init__(self, stated: str | None) -> None:
        self.stated = stated
        super().__init__(DAY_FIRST, MONTH_FIRST)

    @property
    def date_format(self) -> str | None:
        """The format that was stated, or else proved first."""
        return self.stated or self.proven

    def observe(self, text: str, line: int) -> bool:
        """Record what a trimmed cell proves, and tell whether it is a date."""
        if self.date_format and parse_date(text, self.date_format):
            return True
        day, month = parse_date(text, DAY_FIRST), parse_date(text, MONTH_FIRST)
        self.record(text, line, day, month)
        return bool(day or month)


class Profile:
    """Counts a column's numbers, dates, vectors, truth values and words."""

    def __init__(self, name: str, options: FileOptions, missing: Missing) -> None:
        self.name, self.missing = name, missing
        self.decimals = DecimalDetector(options.thousands)
        self.order = DateOrderDetector(options.date_format)
        self.counts = dict.fromkeys(("number", "date", "vector", "flag", "word", "nested"), 0)
        self.examples: dict[str, LocatedCell] = {}
        """The first cell of each type, apart from those read in bulk."""
        self.low, self.high = math.inf, -math.inf
        self.sizes: dict[int, None] = {}
        """The lengths of the vectors, in the order met."""
        self.none_words = 0
        """Cells like "None": missing among numbers, but a value among words."""
        self.stray_words: set[str] = set()
        """A few of the distinct words."""
        self.grouped = False
        self.percent = False
        self.words: set[str] = set()
        """The distinct cells, apart from those read in bulk."""
        self._padded: set[str] = set()
        self._read_singly = 0
        self._spaces = 0

    @property
    def filled(self) -> int:
        """How many cells are not missing."""
        return sum(self.counts.values())

    @property
    def main_type(self) -> str | None:
        """`number`, `date` or `vector`, if the column holds that but for a few strays."""
        main = max(("number", "date", "vector"), key=self.counts.__getitem__)
        strays = self.filled - self.counts[main]
        few = strays < self.counts[main] and strays <= max(1, _STRAY_SHARE * self.filled)
        return main if few else None

    def is_all(self, cell_type: str) -> bool:
        """Whether there are cells that are not missing, and all are of this type."""
        return self.counts[cell_type] == self.filled > 0

    @property
    def mostly_differs(self) -> bool:
        return 2 * len(self.words) > self._read_singly or len(self.words) >= _MOST_WORDS

    @property
    def is_prose(self) -> bool:
        """Whether the cells are sentences rather than names: three words or more on average."""
        return self._spaces >= 2 * self._read_singly > 0

    @property
    def is_constant(self) -> bool:
        if self.is_all("number"):
            return self.low == self.high
        return len(self.words) == 1 and self._read_singly >= self.filled

    @property
    def code(self) -> str | None:
        """A cell like the postcode 02134, if there is one. Three zeros suggest padded amounts."""
        least, seen = min(map(str.strip, self._padded), default="000"), self.decimals
        return None if least.startswith("000") or seen.proofs or seen.ambiguous else least

    def plain_dtype(self, first: pl.Series, lines: pl.Series) -> pl.DataType | None:
        """Return a type to parse the column as, if its `first` cells settle its notation."""
        if self.order.stated:
            return None
        if self.decimals.observe_head(first, lines):
            bare = cast_numbers(first, ".").null_count() == first.null_count()
            return pl.Float64() if bare and self.decimals.proven == "." else None
        # Longer ones may be codes, whose leading zeros count.
        texts = first.drop_nulls().to_list()
        return pl.Int64() if texts and all(map(_SMALL_INTEGER.fullmatch, texts)) else None

    def add(self, cells: pl.Series, lines: pl.Series) -> pl.Series | None:
        """Count a batch of simplified cells. Return them as numbers if all are plainly so."""
        dtype, filled = cells.dtype, len(cells) - cells.null_count()
        if dtype.is_numeric():
            self._add_numbers(cells)
            return cells
        if dtype == pl.String:
            return self._add_text(cells, lines)
        if dtype == pl.Datetime:
            self.counts["date"] += filled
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

    def _add_numbers(self, numbers: pl.Series) -> None:
        if self.missing.numbers:
            values = self.missing.blanked(numbers.cast(pl.Float64).to_numpy())
            numbers = pl.Series(values, nan_to_null=True)
        self.counts["number"] += len(numbers) - numbers.null_count()
        low, high = bounds(numbers)
        self.low, self.high = min(self.low, low), max(self.high, high)

    def _add_text(self, cells: pl.Series, lines: pl.Series) -> pl.Series | None:
        dated = self._fits_stated_dates(cells)
        values = np.full(len(cells), np.nan) if dated else self.decimals.read_in_bulk(cells, lines)
        self._add_numbers(numbers := pl.Series(values, nan_to_null=True))
        if self.decimals.proven == "," and not self.grouped:
            dotted = cells.str.contains(".", literal=True).any()
            self.grouped = dotted and cells.str.contains(r"[0-9]\.[0-9]").any()
        elif not self.decimals.proven and self.high >= 100:
            self._padded.update(cells.filter(cells.str.contains(_PADDED_CODE)).sort().head(1))
            if self.code:
                for text, count, _ in distinct(cells, ~np.isnan(values)):
                    self._remember(text, count)
        unread, plain = np.isnan(values), True
        if len(cells) > FEW_CELLS and unread[0] and parse_date(cells[0] or "", DAY_FIRST):
            dates = quick_dates(cells).is_not_null().to_numpy()
            self.counts["date"] += int(np.count_nonzero(dates))
            unread, plain = unread & ~dates, False
        for text, count, row in distinct(cells, unread):
            if not self.missing.value(text):
                self._add_cell(text, count, lines[row])
                plain = False
            elif not self.missing.word(text):
                self.none_words += count
                self._remember(text, count)
        return numbers if plain else None

    def _fits_stated_dates(self, cells: pl.Series) -> bool:
        """Tell whether `date_format` claims cells, like 20240131, that are numbers too."""
        if not self.order.stated:
            return False
        texts = [text.strip() for text in cells.drop_nulls().head(FEW_CELLS)]
        return all(self.missing.value(t) or parse_date(t, self.order.stated) for t in texts)

    def _add_cell(self, text: str, count: int, line: int) -> None:
        cell_type = "flag" if text.lower() in BOOLEANS else "word"
        if text[0] in "[({" and (size := _list_size(text)):
            cell_type = "vector"
            self.sizes[size] = None
        elif _DIGIT.search(text) or "inf" in text[:4].lower():
            if self.order.stated and parse_date(text, self.order.stated):
                cell_type = "date"
            elif (number := self.decimals.observe(text, line)) is not None:
                if number in self.missing.numbers:
                    return
                cell_type = "number"
                self.low, self.high = min(self.low, number), max(self.high, number)
                self.percent |= "%" in text
            elif self.order.observe(text, line):
                cell_type = "date"
        self.counts[cell_type] += count
        if cell_type == "word" and len(self.stray_words) <= SHOWN:
            self.stray_words.add(text)
        self.examples.setdefault(cell_type, LocatedCell(line, text))
        self._remember(text, count)

    def _remember(self, text: str, count: int) -> None:
        if len(self.words) < _MOST_WORDS:
            self.words.add(normalize_category(text[:200]))
            self._read_singly += count
            self._spaces += count * text.count(" ")


def _list_size(text: str) -> int:
    # An embedding is parsed once, when its rows are read.
    if "," in text and _LONG_LIST.fullmatch(text):
        return text.count(",") + 1
    return len(parse_list(text) or ())
