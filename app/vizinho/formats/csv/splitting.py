"""Lines of text into rows of cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from vizinho.errors import InvalidInputError
from vizinho.formats.csv.formula_guard import unguarded_cell
from vizinho.formats.names import quoted
from vizinho.formats.sniff.row import Row

SPACES = " "
"""The delimiter that stands for any run of spaces and tabs."""
GAPS = "  "
"""The delimiter of aligned text whose cells hold single spaces: runs of two or more."""

# An unclosed quote would otherwise take the rest of the file into one cell before it is found out.
_MOST_LINES_IN_A_CELL = 100_000

# The memory budget bounds a cell; the module's own limit would refuse a long text.
csv.field_size_limit(2**31 - 1)


def split_rows(lines: Iterable[str], count: int, delimiter: str, first: int = 1) -> Iterator[Row]:
    """Yield the rows that start in `count` lines. A quoted cell may take further lines."""
    source = iter(lines)
    pending = deque(islice(source, count))
    number = first

    def following(taken: list[str]) -> Iterator[str]:
        while len(taken) < _MOST_LINES_IN_A_CELL and (
            line := pending.popleft() if pending else next(source, "")
        ):
            taken.append(line)
            yield line

    while pending:
        line, span = pending.popleft(), 1
        if '"' not in line or delimiter == GAPS:
            cells = _split_plain(line, delimiter)
        else:
            taken: list[str] = []
            if found := _split_quoted(line, following(taken), delimiter):
                cells, span = found, 1 + len(taken)
            elif delimiter == "\t":
                # Many TSV files know no quoting: a quote in them is just text.
                pending.extendleft(reversed(taken))
                cells = _split_plain(line, delimiter)
            else:
                raise InvalidInputError(
                    f"Line {number} opens a quote that is not properly closed: "
                    f'{quoted(line.strip())}. Close it, and double any quote inside it ("").'
                )
        if "'" in line or span > 1:
            cells = [unguarded_cell(cell, delimiter) if "'" in cell else cell for cell in cells]
        yield Row(number, cells, span)
        number += span


def _split_plain(line: str, delimiter: str) -> list[str]:
    if delimiter == GAPS:
        return re.split(r"\s{2,}|\t", line.strip())
    return line.split() if delimiter == SPACES else line.rstrip("\r\n").split(delimiter)


def _split_quoted(line: str, following: Iterator[str], delimiter: str) -> list[str] | None:
    """Split by the standard rules, or else by the ways in which people bend them."""
    line = (line.strip().replace("\t", " ") if delimiter == SPACES else line).removesuffix("\n")
    line += "\n"
    # Quoted stretches come at the odd places; padding is a space just before one.
    padded = any(
        not part.rpartition(delimiter)[2].strip(" ") and part.endswith(" ")
        for part in line.split('"')[:-1:2]
    )

    skip_spaces = padded or delimiter == SPACES
    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=skip_spaces)

    def parse(lines: Iterable[str], strict: bool = True, escape: str | None = None) -> list[str]:
        with suppress(csv.Error):
            return next(reader(lines, strict=strict, escapechar=escape))
        return []

    if cells := parse([line]):
        return cells
    if '\\"' in line and (cells := parse([line], escape="\\")):
        return cells
    # More text after a closing quote; a cell that is still open ends in the line feed.
    if (cells := parse([line], strict=False)) and not cells[-1].endswith("\n"):
        return cells
    return parse(chain([line], following)) or None
