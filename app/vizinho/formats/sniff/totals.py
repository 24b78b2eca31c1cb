"""Totals and subtotals: rows that are labelled so, and that really sum the rows above them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.formats.names import listed, quoted
from vizinho.formats.sniff.row import is_no_value
from vizinho.formats.sniff.shape import TableShape
from vizinho.formats.source import LINE

_MEAN = re.compile("average|mean|média|promedio|moyenne|mittelwert|平均", re.IGNORECASE)
_WORDS = (
    "(grand|sub|sous)?[ -]?(totals?|totais|totales?|totaal|totalt|sum|soma|suma|somme|somma)"
    "|(zwischen|gesamt)?summe|(ins)?gesamt|razem|celkem|toplam|ogółem|yhteensä|jumlah|tổng"
    "|итого|всего|[合小总總][计計]|[합소총]계|รวม|المجموع"
    f"|{_MEAN.pattern}"
)
TOTAL = re.compile(rf"\s*({_WORDS})( geral| general| général)?\s?:?\s*", re.IGNORECASE)
# Also with the name of its group: "North Total", "Total for 2024".
_LABEL = rf"(?i)^\s*({_WORDS})([ :(]|$)|[ ]({_WORDS}):?\s*$"
# A label is looked for in the columns of words and in these first ones, so that a wide table of
# numbers costs little.
_LEADING_COLUMNS = 3
# Judgements that bound the work: the earlier totals that a total may start from, and the rows
# by which a label's failures may outnumber its sums before it is taken for a category.
_MOST_STARTS, _MOST_FAILURES = 50, 10


class _LabelledRow(NamedTuple):
    line: int
    label: str
    values: Floats
    """Shaped (2, columns): as read with a decimal point, and with a decimal comma."""
    above: Floats
    """Shaped (2, 2, columns): the sums of all rows above, and how many values each one has."""
    is_unlike_data: bool
    """Whether its label stands among figures or comes twice, or a column of words is blank."""
    is_beside_a_total: bool


class Totals:
    """Leaves the totals out of a table's frames, which have a column for each position."""

    def __init__(self, shape: TableShape, frames: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self._shape, self._frames = shape, frames
        self._words = shape.used - shape.figures
        leading = set(range(min(shape.width, _LEADING_COLUMNS)))
        # In a scored file, a label among words may be a category, and so its row is answered.
        searched = leading & shape.figures if shape.scoring else leading | self._words
        self._searched = sorted(searched) if shape.figures else []

    def left_out_of(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return the other rows. Only a table that has such a label costs a pass to add it up."""
        is_first_row = frame.height == 1 and frame[LINE][0] == self._shape.first_line
        if is_first_row or self._labels(frame) is None or not self._lines:
            return frame
        return frame.filter(~frame[LINE].is_in(self._lines))

    def _labels(self, frame: pl.DataFrame) -> pl.Series | None:
        """Return each row's label or null; None if no row has one."""
        columns = (frame.to_series(at) for at in self._searched)
        texts = [column.alias("") for column in columns if column.dtype == pl.String]
        # One look at all the text is quicker, and mostly finds nothing.
        if not texts or not pl.concat(texts).str.join().str.contains(f"(?i){_WORDS}").any():
            return None
        labels = texts[0].clear(frame.height)
        for column in texts:
            found = column.str.contains(_LABEL)
            # Three in a row make it a category.
            thrice = found & (column == column.shift(1)) & (column == column.shift(2))
            found &= ~column.is_in(column.filter(thrice).unique().implode())
            labels = labels.fill_null(column.set(~found.fill_null(False), None))
        return None if labels.null_count() == len(labels) else labels

    def _labelled_rows(self) -> Iterator[_LabelledRow]:
        figures = sorted(self._shape.figures)
        carried = np.zeros((2, 2, len(figures)))
        for frame in self._frames():
            numbers = np.stack([_numbers(frame.to_series(at)) for at in figures], axis=-1)
            steps = np.stack([np.nan_to_num(numbers), ~np.isnan(numbers)], axis=1)
            if (labels := self._labels(frame)) is None:
                carried = carried + steps.sum(axis=0)
                continue
            above = np.concatenate([[carried], steps]).cumsum(axis=0)
            carried = above[-1]
            rows = labels.is_not_null().arg_true()
            totals = set((~labels.str.contains(f"(?i){_MEAN.pattern}")).arg_true())
            for at, label, cells in zip(rows, labels[rows], frame[rows].iter_rows(), strict=True):
                words = [cells[position] for position in self._words]
                is_blank = any(is_no_value(str(word or "")) for word in words)
                is_unlike = is_blank or words.count(label) != 1
                is_beside = at - 1 in totals or at + 1 in totals
                yield _LabelledRow(cells[-1], label, numbers[at], above[at], is_unlike, is_beside)

    @cached_property
    def _lines(self) -> list[int]:
        # Sums of the rows that are data: at the top, after each open total, after the last label.
        zero = np.zeros((2, 2, len(self._shape.figures)))
        starts, after_label, left_out = [zero], zero, zero
        balance: Counter[str] = Counter()
        found: list[tuple[int, str, bool]] = []
        labelled: dict[str, list[int]] = {}
        sums_several_rows = False
        for row in self._labelled_rows():
            kind = row.label.strip() if TOTAL.fullmatch(row.label) else ""
            if balance[kind] < -_MOST_FAILURES and not row.is_unlike_data:
                continue
            labelled.setdefault(kind, []).append(row.line)
            above = row.above - left_out
            own = np.stack([np.nan_to_num(row.values), ~np.isnan(row.values)])
            for depth, start in reversed([*enumerate([*starts, after_label])]):
                if (sums := _count_sums(row, *(above - start))) is not None:
                    found.append((row.line, kind, row.is_unlike_data or sums > 1))
                    sums_several_rows |= bool((above - start)[1].max() > 1)
                    starts = [zero, *starts[1 : depth + 1][-_MOST_STARTS:], above]
                    after_label, left_out = above, left_out + own
                    balance[kind] += 1
                    break
            else:
                after_label = above + own
                balance[kind] -= 1
        # One column can add up by chance, so its label must then do so more often than not. Beside
        # other words, such as a class, the row is as full as any, and once is not enough.
        often = len(found) > 1 or len(self._words) < 2
        lines = [line for line, kind, is_sure in found if is_sure or (often and balance[kind] > 0)]
        lines = lines if sums_several_rows else []
        self._note(lines, labelled)
        return lines

    def _note(self, lines: list[int], labelled: dict[str, list[int]]) -> None:
        unit = self._shape.unit
        if lines:
            where = f"{unit}{'s' * (len(lines) > 1)} {listed(lines)}"
            self._shape.note(f"Totals of the rows above them were left out ({where})")
        lone = [(at[0], label) for label, at in labelled.items() if label and len(at) == 1]
        kept = [(line, label) for line, label in lone if line not in lines]
        for line, label in [] if self._shape.scoring else kept[:1]:
            self._shape.note(
                f"{unit.title()} {line} says {quoted(label)} but may be data, so it was kept; "
                "remove it if it is not"
            )


def _count_sums(row: _LabelledRow, sums: Floats, counts: Floats) -> int | None:
    """Return how many of a row's figures are these sums; None if the row is no total of them."""
    # A sum with a fraction may have been rounded for print, and a mean to one decimal.
    is_whole = np.abs(sums - sums.round()) < 1e-6
    rounding = np.where(is_whole, 0, np.minimum(0.5, 0.005 * np.abs(sums)))
    is_sum = np.abs(row.values - sums) <= rounding + 1e-12 * np.abs(row.above[0])
    is_mean = np.abs(row.values - sums / np.where(counts, counts, np.nan)) <= 0.05
    # A figure that names the group, such as its year, passes as a mean.
    fitting = (is_sum | is_mean).any(axis=0).sum()
    mostly_fits = 2 * fitting > (~np.isnan(row.values)).any(axis=0).sum()
    if _MEAN.search(row.label):
        # "Average" is also a common grade, whose figures are apt to be the means.
        is_summary = row.is_unlike_data or row.is_beside_a_total
        return 0 if is_summary and mostly_fits and is_mean.any() else None
    summed = int((is_sum & (row.values != 0)).any(axis=0).sum())
    return summed if summed and (mostly_fits or row.is_unlike_data) else None


def _numbers(column: pl.Series) -> Floats:
    """Return a column as read with either decimal mark, whatever its currency or unit."""
    is_readable = column.dtype == pl.String or column.dtype.is_numeric()
    text = column.alias("") if is_readable else pl.Series(dtype=pl.String).clear(len(column))
    with_point = text.cast(pl.Float64, strict=False)
    with_comma = with_point
    if text.dtype == pl.String:
        with_comma = text.str.replace(".", "", literal=True).cast(pl.Float64, strict=False)
        if len(rest := (with_point.is_null() & text.is_not_null()).arg_true()):
            signed = text[rest].str.replace(r"^\s*[(−]", "-").str.replace_all(r"[\s'’\p{Sc}]", "")
            bare = signed.str.replace(r"^(-?)\pL{1,3}", "$1").str.replace(r"\D+$", "")
            point, comma = bare.str.replace_all(",", ""), bare.str.replace_all(r"\.", "")
            with_point.scatter(rest, point.cast(pl.Float64, strict=False))
            with_comma.scatter(rest, comma.str.replace(",", ".").cast(pl.Float64, strict=False))
    numbers = np.stack([with_point.to_numpy(), with_comma.to_numpy()], axis=1)
    return np.where(np.abs(numbers) < 1e150, numbers, np.nan)  # So that no sum overflows.
