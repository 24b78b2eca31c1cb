"""Finding where a table starts among a file's first rows, and whether it has a header."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from vizinho.cells.figures import has_unit, is_figure, share_a_unit
from vizinho.errors import InvalidInputError
from vizinho.formats.names import fold, quoted
from vizinho.formats.sniff.row import Row, column_values, is_no_value, usual_width
from vizinho.models.options import FileOptions

# The first row is compared with a sample of this size, which bounds the work on a wide table.
_COMPARED_ROWS = 20
_COMPARED_COLUMNS = 200
_YEAR = re.compile(r"(1[89]|2[01])\d\d\b")


def find_start(rows: list[Row], options: FileOptions, expected: Sequence[str]) -> tuple[int, bool]:
    """Return the table's first row, and whether it is a header."""
    header, start = options.header, _first_table_row(rows) if options.skip is None else 0
    if header is not False:
        if (named := _named_row(rows, start, expected)) is not None:
            return named, True
        if start and _is_commented_header(rows[start - 1], rows[start:]):
            return start - 1, True
        if header or _is_header(rows[start:], expected):
            return start + _names_groups(rows[start:]), True
    while start and _is_sparse_data(rows[start - 1], rows[start]):
        start -= 1
    return start, False


def _named_row(rows: list[Row], start: int, expected: Sequence[str]) -> int | None:
    """Find the row that holds the most expected names, unless it lies among the data."""
    # Data is full of numbers, so as names they must fill the row, or be all that we look for.
    top, numbers = set(rows[start].filled()), set(filter(is_figure, expected)) - {"-1"}
    if top & numbers and (len(expected) == 1 or (len(top) > 1 and top <= numbers)):
        return start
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
    counts = [len(row.filled()) for row in rows]
    typical = median_low(n for n, row in zip(counts, rows, strict=True) if len(row.cells) == width)
    for index, row in enumerate(rows[:-1]):
        first = row.filled()[0]
        if row.is_comment() and (
            counts[index] < typical or first.startswith(("# ", "// ")) or len(row.cells) != width
        ):
            continue
        if counts[index] >= typical or (is_figure(first) and counts[index] > 1):
            return index
        if not row.cells[0].strip() and counts[index] == len(row.cells) - 1 == width - 1:
            return index  # A header with an unnamed row counter.
        if len(row.cells) >= width - 1 and 2 * counts[index] > typical:
            # Nearly full: a title only if a full header follows.
            full = next((at for at in range(index, len(rows)) if counts[at] >= typical), index)
            words, figures = _votes(rows[full:])
            if words <= figures:
                return index
    return len(rows) - 1


def _names_groups(rows: list[Row]) -> bool:
    """Whether the first row names groups of columns, above a fuller row that names each one."""
    groups = rows[0].filled()
    if len(rows) < 3 or len(set(groups)) == len(groups) or len(rows[1].filled()) <= len(groups):
        return False
    words, figures = _votes(rows[1:])
    return words > 1 and not figures


def _is_sparse_data(row: Row, below: Row) -> bool:
    """Whether what passed for a title above a table with no header is a row with empty cells."""
    is_apart = row.line + row.span < below.line
    if is_apart or len(row.cells) != len(below.cells) or row.is_comment_only():
        return False
    pairs = zip(row.cells, below.cells, strict=True)
    return all(is_figure(a) == is_figure(b) for a, b in pairs if a.strip() and b.strip())


def _votes(rows: list[Row]) -> tuple[int, int]:
    """Count the columns of figures that have a word on top, and those with one more figure."""
    top, words, figures = rows[0].cells, 0, 0
    below = _rows_below(rows[: _COMPARED_ROWS + 1])
    offset = len(top) + 1 == usual_width(below) and any(row.cells[-1].strip() for row in below)
    for position, cell in enumerate(top[-_COMPARED_COLUMNS:], max(0, len(top) - _COMPARED_COLUMNS)):
        column = column_values(below, position + offset)
        # 10 kg is a name above bare numbers.
        if is_figure(cell) and (not has_unit(cell) or any(map(has_unit, column))):
            figures += not column or any(map(is_figure, column))
        elif column and share_a_unit(cell, column[0]):
            figures += 1
        elif not is_no_value(cell.strip()) and cell.strip() not in column:
            words += 3 * sum(map(is_figure, column)) > 2 * len(column)
    return words, figures


def _rows_below(rows: list[Row]) -> list[Row]:
    top = rows[0].cells
    return [row for row in rows[1:] if [row.cells[0].lstrip("\ufeff"), *row.cells[1:]] != top]


def _is_header(rows: list[Row], expected: Sequence[str]) -> bool:
    """Tell whether the first row names the columns, when it holds no name that we expect."""
    top = rows[0]
    words, figures = _votes(rows)
    # A name does not come up again among its column's values, as a category does.
    cells = [cell.strip() for cell in top.cells[:_COMPARED_COLUMNS]]
    below = _rows_below(rows) if words else rows[1:]
    recurring = sum(
        not is_figure(cell) and cell in column_values(below, at) for at, cell in enumerate(cells)
    )
    if words > figures + recurring or (below and _numbers_its_columns(top, below)):
        return True
    if expected and all(re.fullmatch(r"column_\d+", name) for name in expected):
        return False
    if words:
        raise InvalidInputError(
            f"The first row, {quoted(', '.join(top.filled()))}, has both names and values like "
            "those below it. Say whether it is a header, with `header=true` or `header=false`."
        )
    return not figures and 3 * recurring < len(cells) and (bool(below) or len(expected) < 2)


def _numbers_its_columns(top: Row, below: list[Row]) -> bool:
    """Whether the first row has years or a count such as 0, 1, 2…, as its data does not."""
    numbers, data = _whole_numbers(top), _whole_numbers(below[0])
    steps = _steps(numbers)
    if not steps or min(steps) < 1:
        return False
    if all(_YEAR.fullmatch(str(number)) for number in numbers):
        cells = (cell for row in below[:_COMPARED_ROWS] for cell in row.filled())
        if not any(map(_YEAR.match, cells)):
            return True
    counts = numbers[0] == 0 or _YEAR.fullmatch(str(numbers[0])) is not None
    if not data:
        return len(steps) == 1 and len(numbers) >= (3 if counts and steps == {1} else 5)
    return counts and len(numbers) >= 5 and steps == {1} != _steps(data)


def _whole_numbers(row: Row) -> list[int]:
    figures = [cell for cell in row.filled() if is_figure(cell)]
    return list(map(int, figures)) if all(map(str.isdecimal, figures)) else []


def _steps(numbers: list[int]) -> set[int]:
    return {after - before for before, after in pairwise(numbers)}


def _is_commented_header(row: Row, table: list[Row]) -> bool:
    """Whether it is a header written as a comment, as NumPy writes it."""
    cells = uncommented(row.cells, len(table[0].cells))
    fits = row.is_comment() and len(cells) == len(table[0].cells)
    one_word_each = all(len(cell.split()) == 1 and not is_figure(cell) for cell in cells)
    return fits and one_word_each and not _votes(table)[0] and any(map(is_figure, table[0].cells))


def uncommented(cells: list[str], width: int) -> list[str]:
    """Take the comment mark off a header."""
    if cells[0] == "#" and len(cells) > width and cells[-1]:
        return cells[1:]
    return [re.sub(r"^# (?!of )", "", cells[0]), *cells[1:]]
