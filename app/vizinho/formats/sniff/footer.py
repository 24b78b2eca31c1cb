"""The rows under a table that are not part of it: totals, sources and remarks."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from vizinho.cells.figures import is_figure
from vizinho.cells.numbers import NOTATIONS, cast_numbers, parse_number
from vizinho.formats.names import quoted
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import TableShape

# The rows held back while streaming, and so the longest footer that can be found.
TAIL_ROWS = 40
# A judgement: fewer values often add up to the next by chance, as 1, 2, 3 do.
_FEWEST_ROWS_TO_SUM = 4
_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totais|totale|totaal|sum|soma|suma|summe|gesamt|average|média)"
    r"( geral| general| général)?\s?:?|合计|合計",
    re.IGNORECASE,
)
_SOURCE_NOTE = re.compile(
    r"(sources?|notes?|fontes?|notas?|fuente|quelle|obs)\s?[:.]|```|\x1a", re.I
)
_REMARK = re.compile(r"[#*©]|//|[^\W\d][\w ]{1,30}:(\s|$)|\(?\d+ rows?\b")


def count_footer(tail: Sequence[Row], width: int) -> int:
    """Return how many of a table's last rows, none of them blank, are its footer."""
    start = len(tail)
    while start > 1 and width > 1:
        row, above = tail[start - 1], tail[: start - 1]
        if not (_is_total(row, above) or _is_remark(row, above, width)):
            break
        start -= 1
    return len(tail) - start


def without_sums(frame: pl.DataFrame, shape: TableShape, unit: str) -> pl.DataFrame:
    """Drop a last row that adds up the columns above it, whatever its label, if any."""
    if frame.is_empty():
        return frame
    *values, line = frame.row(-1)
    row = Row(line, ["" if value is None else str(value) for value in values])
    figures = [at for at, cell in enumerate(row.cells) if is_figure(cell)]
    # One column alone can add up by chance, so the row must then lack the table's other cells.
    conclusive = len(figures) > 1 or (len(figures) == 1 and len(row.filled()) < len(shape.used))
    if conclusive and all(_adds_up(frame[:, at]) for at in figures):
        shape.note(footer_note(row, unit))
        return frame[:-1]
    if figures and _is_labelled_total(row):
        label = row.filled()[0]
        at = [cell.strip() for cell in row.cells].index(label)
        if frame[:, at].alias("").eq(row.cells[at]).sum() == 1:
            shape.note(
                f"{unit.title()} {line} says {quoted(label)} but is no sum of the rows above, so "
                "it was kept; remove it if it is not data"
            )
    return frame


def _adds_up(column: pl.Series) -> bool:
    text = column.alias("").cast(pl.String).str.strip_chars()
    numbers = cast_numbers(text, ".")
    if numbers.null_count() > text.null_count():
        numbers = numbers.fill_null(cast_numbers(text, ","))
    above, last = numbers[:-1], numbers[-1]
    if last is None or (above != 0).sum() < _FEWEST_ROWS_TO_SUM:
        return False
    # Among values of both signs, an ordinary one can equal the sum of the others by chance.
    return (above.abs() < abs(last)).all() and math.isclose(above.sum(), last)


def footer_note(first: Row, unit: str) -> str:
    return (
        f"The table ends before {unit} {first.line}; the footer from there on was left out "
        f"({quoted(' '.join(first.filled()))})"
    )


def _is_labelled_total(row: Row) -> bool:
    label, *rest = row.filled()
    return (
        _TOTAL.fullmatch(label) is not None
        and any(map(is_figure, rest))
        and all(is_figure(cell) or not any(map(str.isalpha, cell)) for cell in rest)
    )


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    """Whether it is labelled so and is unlike the rows above: "Total" may also be a category."""
    label = row.filled()[0]
    if not _is_labelled_total(row) or any(label in other.filled() for other in above):
        return False
    table = [other for other in above if not _is_labelled_total(other)]
    columns = zip_longest(row.cells, *(other.cells for other in table), fillvalue="")
    is_mean = label.lower().startswith(("average", "média"))
    figures = []
    for cell, *cells in ([text.strip() for text in column] for column in columns):
        among = list(filter(is_figure, cells))
        if is_figure(cell):
            figures.append(_sums_up(cell, among, is_mean))
        elif len(cells) > 1 and all(cells) and len(among) == (len(cells) if cell else 0):
            return True  # A word under figures, or a blank under words.
    return 2 * sum(figures) >= len(figures)


def _sums_up(cell: str, above: list[str], is_mean: bool) -> bool:
    """Whether a figure is the sum or mean of those above it, with either decimal mark."""
    for notation in NOTATIONS if len(above) > 1 else ():
        numbers = [n for text in (cell, *above) if (n := parse_number(text, notation)) is not None]
        if len(numbers) <= len(above):
            continue
        value, *values = numbers
        exact = sum(values) / (len(values) if is_mean else 1)
        # Only the last rows are at hand, so a long table's sum is larger than theirs.
        beyond = len(values) > TAIL_ROWS // 2 and value > sum(map(abs, values))
        # The tolerance allows for a total that was rounded for print.
        if beyond or (math.isclose(value, exact, rel_tol=1e-3) and value not in values):
            return True
    return False


def _is_remark(row: Row, above: Sequence[Row], width: int) -> bool:
    """Whether it is words alone, where the rows of the table have more than that."""
    text, *rest = row.filled()
    if is_figure(text) or not row.cells[0].strip():
        return False
    fits = len(row.cells) == width
    firsts = [other.cells[0].strip() for other in above if len(other.filled()) > 1]
    if (rest and fits) or not firsts:
        return False
    apart = row.line > above[-1].line + above[-1].span and not any(map(is_figure, rest))
    if apart or _SOURCE_NOTE.match(text):
        return True
    # Under a column of such text, it is more likely a row whose other cells are empty.
    if fits and any(" " in first and not is_figure(first) for first in firsts):
        return False
    is_sentence = text.count(" ") >= (1 if all(map(is_figure, firsts[-3:])) else 3)
    return bool(_REMARK.match(text)) or (is_sentence and not rest)
