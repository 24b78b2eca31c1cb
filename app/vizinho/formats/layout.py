"""Where the table starts in a file's first rows, and what its columns are called."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from vizinho.errors import InvalidInputError
from vizinho.formats.names import fold, name_columns, quoted, renamed
from vizinho.formats.rows import Row, is_figure, usual_width

SAMPLE_ROWS = 200
_COMPARED_ROWS = 20
_JUDGED_COLUMNS = 200
_NO_VALUE = re.compile(r"|na|n/a|nan|null|none|-?inf|[-?.]+|#.+", re.IGNORECASE)


class Layout(NamedTuple):
    """The shape of a table among the rows that hold it."""

    first_line: int
    """Where the data starts."""
    width: int
    """The cells in a row, those of empty columns included."""
    columns: dict[int, str]
    """The name of each column that is kept, by its position in the row."""
    header: list[str] | None
    """The header's cells, lined up with the data."""
    headings: dict[str, str]
    notes: list[str]


def find_layout(rows: list[Row], header: bool | None, expected: Sequence[str], unit: str) -> Layout:
    """Lay out a table from its first rows that are not blank."""
    if not rows:
        raise InvalidInputError("The file is empty. Send a table with at least one row.")
    named = None if header is False else _named_row(rows, expected)
    start = _first_table_row(rows) if named is None else named
    if named is None and not (header if header is not None else _is_header(rows[start:], expected)):
        above = rows[start - 1] if start else None
        # NumPy writes its header as a comment.
        header = header is None and above is not None and _is_commented_header(above, rows[start])
        start -= header
    else:
        header = True

    notes = []
    if start:
        notes.append(
            f"The table starts on {unit} {rows[start].line}; what is above it was left out"
        )
    top, body = rows[start], rows[start + header :]
    width = usual_width(body or [top])
    if header:
        cells = _line_up(_uncommented(top.cells, width), body, width, notes)
        width = max(width, len(cells)) if any(cells[width:]) else width
        if any(len(row.cells) == len(cells) for row in body):
            width = len(cells)
        cells = (cells + [""] * width)[:width]
    else:
        cells = [""] * width
        notes.append("No header was found, so the columns are named column_1, column_2 and so on")

    used = [
        position
        for position, cell in enumerate(cells)
        if cell.strip() or any("".join(row.cells[position : position + 1]).strip() for row in body)
    ]
    if not header and used:
        used = list(range(width if width <= len(expected) else used[-1] + 1))
    names = name_columns([cells[position] for position in used], notes)
    return Layout(
        first_line=top.line + top.span * header,
        width=width,
        columns=dict(zip(used, names, strict=True)),
        header=cells if header else None,
        headings=renamed(names) if header else {},
        notes=notes,
    )


def _named_row(rows: list[Row], expected: Sequence[str]) -> int | None:
    """Find the row that holds the most expected names, unless it lies among the data."""
    names = {fold(name) for name in expected if not is_figure(name)} - {""}
    if not names:
        return None
    start = _first_table_row(rows)
    typical = median_low(len(row.filled()) for row in rows[start:])
    best, most, data_rows = None, (0, 0), 0
    for index, row in enumerate(rows):
        cells = row.filled()
        found = len(names.intersection(fold(cell.lstrip("#")) for cell in cells))
        if found and (index >= start or 2 * len(cells) > typical) and (found, len(cells)) > most:
            best, most = index, (found, len(cells))
        data_rows += index >= start and len(cells) >= typical
        if data_rows > (0 if best is not None else 3):
            break
    return best


def _first_table_row(rows: list[Row]) -> int:
    """Skip titles and comments: rows of words that are narrower or emptier than the table's."""
    width = usual_width(rows)
    typical = median_low(len(row.filled()) for row in rows if len(row.cells) == width)
    for index, row in enumerate(rows[:-1]):
        cells = row.filled()
        if row.is_comment() and (len(cells) < typical or cells[0].startswith(("# ", "// "))):
            continue
        if cells[0] == "#" and len(row.cells) != width:
            continue
        if is_figure(cells[0]) and len(cells) > 1:
            return index
        if not row.cells[0].strip() and len(cells) == len(row.cells) - 1 == width - 1:
            return index  # A header with an unnamed row counter.
        narrow = len(row.cells) < width - 1 or 2 * len(cells) <= typical
        if not (narrow or (len(cells) < typical and _votes(rows[index + 1 :])[0])):
            return index
    return len(rows) - 1


def _votes(rows: list[Row]) -> tuple[int, int]:
    """Count the columns of figures that have a word on top, and those with one more figure."""
    top, words, figures = rows[0].cells, 0, 0
    below = [row for row in rows[1 : _COMPARED_ROWS + 1] if row.cells != top]
    offset = len(top) + 1 == usual_width(below) and any(row.cells[-1].strip() for row in below)
    for position, cell in enumerate(top[-_JUDGED_COLUMNS:], max(0, len(top) - _JUDGED_COLUMNS)):
        column = _column(below, position + offset)
        if is_figure(cell):
            figures += not column or any(map(is_figure, column))
        elif not _NO_VALUE.fullmatch(cell.strip()) and cell.strip() not in column:
            words += 5 * sum(map(is_figure, column)) > 4 * len(column)
    return words, figures


def _column(rows: list[Row], position: int) -> list[str]:
    cells = (row.cells[position].strip() for row in rows if position < len(row.cells))
    return [cell for cell in cells if not _NO_VALUE.fullmatch(cell)]


def _is_header(rows: list[Row], expected: Sequence[str]) -> bool:
    """Tell whether the first row names the columns, when it holds no name that we expect."""
    top = rows[0]
    words, figures = _votes(rows)
    if words >= max(figures, 1) or (len(rows) > 1 and _counts_up(top) and not _counts_up(rows[1])):
        return True
    if expected and all(re.fullmatch(r"column_\d+", name) for name in expected):
        return False
    if words:
        raise InvalidInputError(
            f"The first row, {quoted(', '.join(top.filled()))}, has both names and numbers above "
            "columns of numbers. Say whether it is a header, with `header=true` or `header=false`."
        )
    if figures:
        return False
    # All text: a name does not come up again among its column's values, as a category does.
    below = [row for row in rows[1:] if row.cells != top.cells]
    cells = [cell.strip() for cell in top.cells[:_JUDGED_COLUMNS]]
    recurring = sum(cell in _column(below, position) for position, cell in enumerate(cells))
    return 3 * recurring < len(cells) and (bool(below) or len(expected) < 2)


def _counts_up(row: Row) -> bool:
    """Whether its figures are 0, 1, 2… or years in a row, as the names of columns can be."""
    figures = [cell for cell in row.filled() if is_figure(cell)]
    if len(figures) < 3 or not all(cell.isdecimal() for cell in figures):
        return False
    numbers = [int(cell) for cell in figures]
    starts_well = numbers[0] == 0 or 1800 < numbers[0] < 2200
    return starts_well and all(after == before + 1 for before, after in pairwise(numbers))


def _is_commented_header(row: Row, first: Row) -> bool:
    cells = _uncommented(row.cells, len(first.cells))
    one_word_each = all(len(cell.split()) == 1 and not is_figure(cell) for cell in cells)
    return row.is_comment() and len(cells) == len(first.cells) and one_word_each


def _uncommented(cells: list[str], width: int) -> list[str]:
    if cells[0] == "#" and len(cells) > width and cells[-1]:
        return cells[1:]
    return [re.sub(r"^# (?!of )", "", cells[0]), *cells[1:]]


def _line_up(cells: list[str], body: list[Row], width: int, notes: list[str]) -> list[str]:
    """Give a header one cell short a blank one: first for R's row names, else last."""
    if len(cells) >= width:
        return cells if any(cell.strip() for cell in cells[width:]) else cells[:width]
    full = [row for row in body if len(row.cells) == width]
    if not any(cell.strip() for row in full for cell in row.cells[len(cells) :]):
        return cells + [""] * (width - len(cells))
    all_full = not any(len(row.cells) == len(cells) for row in body)
    if 1 < len(cells) == width - 1 and all_full and 1 < len({r.cells[0] for r in full}) == len(full):
        notes.append("The header is one cell short, so the first column was read as row names")
        return ["", *cells]
    raise ragged(next(row for row in full if "".join(row.cells[len(cells) :]).strip()), len(cells))


def ragged(row: Row, width: int) -> InvalidInputError:
    """Return the refusal of a row with the wrong number of cells."""
    advice = (
        "Put quotes around a cell that holds the delimiter"
        if len(row.cells) > width
        else "Give every row all its cells, even the empty ones, or remove the line"
    )
    return InvalidInputError(
        f"Line {row.line} has {len(row.cells)} cell{'s' * (len(row.cells) != 1)} where the table "
        f"has {width}: {quoted(' | '.join(row.cells))}. {advice}, or name the right `delimiter`."
    )
