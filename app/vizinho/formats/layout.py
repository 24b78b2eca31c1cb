"""Where the table starts in a file's first rows, and what its columns are called."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from statistics import median_low
from typing import NamedTuple

from vizinho.errors import InvalidInputError
from vizinho.formats.names import fold, name_columns, quoted, renamed
from vizinho.formats.rows import Row, is_figure, usual_width

SAMPLE_ROWS = 200
REPEATED_HEADER = "The header comes again among the rows; it was left out there"
_COMPARED_ROWS = 20
_JUDGED_COLUMNS = 200
_NO_VALUE = re.compile(r"|na|n/a|nan|null|none|-?inf|[-?.]+|#.+", re.IGNORECASE)


class Layout(NamedTuple):
    """The shape of a table among the rows that hold it."""

    first_line: int
    """Where the data starts."""
    width: int
    """The cells in a row, those of empty columns included."""
    header: list[str] | None
    """The header's cells, lined up with the data."""
    used: set[int]
    """The positions known to hold a column. The others are blank in the first rows."""
    notes: list[str]

    def name_columns(self, used: set[int]) -> tuple[dict[int, str], dict[str, str]]:
        """Return the name of each column by its position, and the header cells that differ."""
        positions = sorted(used)
        cells = [self.header[position] if self.header else "" for position in positions]
        names = name_columns(cells, self.notes)
        return dict(zip(positions, names, strict=True)), renamed(names) if self.header else {}

    def is_repeated_header(self, cells: Sequence[object]) -> bool:
        """Whether a row says the header again, as where files were joined."""
        if self.header is None or self.width == 1:
            return False
        said = (str(cell).strip('\ufeff" ') for cell in chain(cells, repeat("")))
        same = all(name.strip('" ') == cell for name, cell in zip(self.header, said, strict=False))
        return same and not all(map(is_figure, filter(None, self.header)))

    def note(self, text: str) -> None:
        """Tell the user something once, however many passes find it."""
        if text not in self.notes:
            self.notes.append(text)


def find_layout(rows: list[Row], header: bool | None, expected: Sequence[str], unit: str) -> Layout:
    """Lay out a table from its first rows that are not blank."""
    if not rows:
        raise InvalidInputError("The file is empty. Send a table with at least one row.")
    start, has_header = _find_start(rows, header, expected)
    top, body = rows[start], rows[start + has_header :]
    notes = [f"The table starts on {unit} {top.line}; what is above it was left out"] * bool(start)
    width = usual_width(body or [top])
    used = {at for row in body for at, cell in enumerate(row.cells[:width]) if cell.strip()}
    if not has_header:
        notes.append("No header was found, so the columns are named column_1, column_2 and so on")
        used = set(range(width if width <= len(expected) else max(used, default=0) + 1))
        return Layout(top.line, width, None, used, notes)
    cells = _line_up(_uncommented(top.cells, width), body, width, notes)
    used = {at for at, cell in enumerate(cells) if cell.strip() or at in used}
    return Layout(top.line + top.span, len(cells), cells, used, notes)


def _find_start(rows: list[Row], header: bool | None, expected: Sequence[str]) -> tuple[int, bool]:
    """Return the table's first row, and whether it is a header."""
    start = _first_table_row(rows)
    if header is False:
        return start, False
    if (named := _named_row(rows, start, expected)) is not None:
        return named, True
    # NumPy writes its header as a comment.
    if start and _is_commented_header(rows[start - 1], rows[start]) and not _votes(rows[start:])[0]:
        return start - 1, True
    return start, header or _is_header(rows[start:], expected)


def _named_row(rows: list[Row], start: int, expected: Sequence[str]) -> int | None:
    """Find the row that holds the most expected names, unless it lies among the data."""
    names = {fold(name) for name in expected if not is_figure(name)} - {""}
    if not names:
        return None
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
        needed = "".join(cells[width:]).strip() or any(len(r.cells) == len(cells) for r in body)
        return cells if needed else cells[:width]
    full = [row for row in body if len(row.cells) == width]
    if not any(cell.strip() for row in full for cell in row.cells[len(cells) :]):
        return cells + [""] * (width - len(cells))
    all_full = not any(len(row.cells) == len(cells) for row in body)
    if (
        1 < len(cells) == width - 1
        and all_full
        and 1 < len({r.cells[0] for r in full}) == len(full)
    ):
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
