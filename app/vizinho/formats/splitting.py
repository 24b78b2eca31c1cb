"""Lines of text into rows of cells, and the choice of the delimiter that does it best."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from vizinho.errors import InvalidInputError
from vizinho.formats.names import fold, quoted
from vizinho.formats.rows import Row, is_figure, usual_width

SPACES = " "
"""Any run of spaces and tabs."""
GAPS = "  "
"""Runs of two spaces or more: aligned text whose cells hold single spaces."""

# Commas come last because they are the likeliest to stand inside a cell.
MARKS = "\t;|,"
_ANY_MARK = re.compile(f"[{MARKS}]")
_SPOKEN = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "pipe": "|"}
_JUDGED_ROWS = 60
_JUDGED_CELLS = 40

# The memory budget bounds a cell; the module's own limit would refuse a long text.
csv.field_size_limit(2**31 - 1)


def split_lines(
    lines: Iterable[str], count: int, delimiter: str, first: int
) -> tuple[list[Row], int]:
    """Return the filled rows that start in the next `count` lines, and the line after them."""
    rows, following = [], first
    for row in _split_rows(lines, delimiter, first):
        following = row.line + row.span
        if "".join(row.cells).strip():
            rows.append(row)
        if following >= first + count:
            break
    return rows, following


def _split_rows(lines: Iterable[str], delimiter: str, first: int = 1) -> Iterator[Row]:
    """Yield every row, blank ones too, taking no more lines than it needs."""
    source = iter(lines)
    number = first
    for line in source:
        taken = [line]
        if delimiter == GAPS:
            cells = re.split(r"\s{2,}|\t", line.strip())
        elif '"' in line:
            cells = _split_quoted(taken, source, delimiter, number)
        else:
            cells = line.split() if delimiter == SPACES else line.rstrip("\r\n").split(delimiter)
        yield Row(number, cells, len(taken))
        number += len(taken)


def _split_quoted(taken: list[str], more: Iterator[str], delimiter: str, number: int) -> list[str]:
    """Split the row that starts with the line in `taken`, adding to it the lines that it spans."""
    line = taken[0].strip().replace("\t", " ") + "\n" if delimiter == SPACES else taken[0]
    padded = delimiter == SPACES or f'{delimiter} "' in line or f"{delimiter}  " in line

    def lines() -> Iterator[str]:
        yield line
        for following in more:
            taken.append(following)
            yield following

    def parse(text: Iterable[str], strict: bool = True, escape: str | None = None) -> list[str]:
        return next(
            csv.reader(
                text,
                delimiter=delimiter,
                skipinitialspace=padded or line.startswith(' "'),
                strict=strict,
                escapechar=escape,
            )
        )

    with suppress(csv.Error):
        return parse([line])
    if '\\"' in line:
        with suppress(csv.Error):
            return parse([line], escape="\\")
    if line.count('"') % 2 == 0 and line.count('"' + delimiter) + line.count(delimiter + '"'):
        # Padding or more text after a closing quote.
        with suppress(csv.Error):
            cells = parse([line], strict=False)
            if not cells[-1].endswith("\n"):
                return cells
    with suppress(csv.Error):
        return parse(lines())
    if len(taken) == 1 and line.count('"') % 2 == 0:
        return line.rstrip("\r\n").split(delimiter)
    raise InvalidInputError(
        f"Line {number} opens a quote that is not properly closed: {quoted(line.strip())}. "
        'Close it, and write a quote inside a quoted cell as "".'
    )


def named_delimiter(name: str) -> str:
    """Return the delimiter that the `delimiter` option asks for."""
    delimiter = _SPOKEN.get(name.lower(), name)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InvalidInputError(
            f"{quoted(name)} cannot be the `delimiter`. Give one ASCII character, `tab` or `space`."
        )
    return delimiter


def detect_delimiter(lines: Sequence[str], expected: Sequence[str]) -> str:
    """Return the delimiter that gives the most regular table."""
    text = "".join(lines)
    names = {fold(name) for name in expected}
    absent = next((mark for mark in ",;\t|" if mark not in text), ",")
    candidates = [mark for mark in (*MARKS, SPACES, GAPS) if mark in text]
    scores = {mark: _regularity(lines, mark, names) for mark in candidates}
    best = max(scores, key=scores.__getitem__, default=absent)
    if scores.get(best, 0) >= 1:
        return best
    if fold(lines[0].strip().strip('"')) in names or not scores.get(best):
        return absent  # One column.
    return best


def _regularity(lines: Sequence[str], delimiter: str, names: set[str]) -> float:
    """Score under 1 for rows of one width with clean cells, plus 1 for a header that we know."""
    rows: list[Row] = []
    with suppress(InvalidInputError):  # The wrong delimiter can unbalance the quotes.
        rows.extend(islice(filter(Row.filled, _split_rows(lines, delimiter)), _JUDGED_ROWS))
    width = usual_width(rows)
    if width < 2:
        return 0
    fitting = [row for row in rows if len(row.cells) == width]
    cells = [cell for row in fitting[-8:] for cell in row.cells[:_JUDGED_CELLS]]
    figures = sum(map(is_figure, cells))
    clean = sum(not _ANY_MARK.search(cell) or is_figure(cell) for cell in cells) / len(cells)
    known = bool(names) and any(fold(cell) in names for cell in fitting[0].cells)
    score = len(fitting) / len(rows) * (1 + clean) / 2.01
    if delimiter in (SPACES, GAPS):
        # Spaces also part the words of a title or a sentence, so they must prove more.
        table = [row for row in rows if row.line >= fitting[0].line]
        if clean < 1 or len(fitting) < 0.8 * len(table) or not (known or figures):
            return 0
        score *= 0.95
    return score + known
