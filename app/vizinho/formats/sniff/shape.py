"""The shape of a table in a text file or sheet: its first line, its width and its names."""

from collections.abc import Sequence
from itertools import chain, repeat, takewhile
from typing import NamedTuple

from vizinho.cells.figures import is_figure
from vizinho.errors import InvalidInputError
from vizinho.formats.names import fold, name_columns, quoted, renamed
from vizinho.formats.open_request import OpenRequest
from vizinho.formats.sniff.header import find_start, uncommented
from vizinho.formats.sniff.row import Row, column_values, is_word, usual_width
from vizinho.formats.sniff.subheader import is_subheader

# A judgement: room for a long preamble and rows below it, yet quick to split in Python.
SAMPLE_ROWS = 200
# Units, types and descriptions, and rows enough under them to show what a column holds.
_MOST_SUBHEADERS, _TYPED_ROWS = 3, 10
REPEATED_HEADER = "The header comes again among the rows; it was left out there"


class TableShape(NamedTuple):
    """The shape of a table among the rows that hold it."""

    first_line: int
    """Where the data starts."""
    width: int
    """The cells in a row, those of empty columns included."""
    header: list[str] | None
    """The header's cells, lined up with the data."""
    used: set[int]
    """The positions known to hold a column. The others are blank in the first rows."""
    figures: set[int]
    """The positions of numbers and dates: by the dataset when scoring, else by the first rows."""
    scoring: bool
    unit: str
    """What the file counts: `line` or `row`."""
    notes: list[str]
    skip: int
    """The lines above the header, or above the data if there is none."""

    @property
    def fewest_cells(self) -> int:
        """A row may stop short only of empty columns that have no name."""
        return max(self.used) + 1

    def must_answer(self, cells: Sequence[object]) -> bool:
        """Whether a row is to be scored whatever it looks like: no word stands for a number."""
        said = (str(cell).strip() for at, cell in enumerate(cells) if at in self.figures)
        return self.scoring and not any(map(is_word, said))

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
        is_named = same and not all(map(is_figure, filter(None, self.header)))
        return is_named and not self.must_answer(cells)

    def note(self, text: str) -> None:
        """Tell the user something once, however many passes find it."""
        if text not in self.notes:
            self.notes.append(text)


def find_shape(sample: list[Row], request: OpenRequest, unit: str) -> TableShape:
    """Lay out a table from the first rows of a file."""
    options, expected = request.options, request.expected
    if not (rows := list(filter(Row.has_text, sample))):
        after = (
            f" after the {options.skip:,} {unit}s that `skip` leaves out" if options.skip else ""
        )
        raise InvalidInputError(f"The file is empty{after}. Send a table with at least one row.")
    scoring = request.scored_numbers is not None
    start, has_header = find_start(rows, options, expected)
    top, body = rows[start], rows[start + has_header :]
    width = usual_width(body or [top])
    if scoring and not has_header:
        # With no header to mark the start, what looks like a title may be a row to answer.
        above = reversed(sample[: sample.index(top)])
        top = [top, *takewhile(lambda row: len(row.cells) == width, above)][-1]
    notes, skip = [], top.line - 1
    if rows[0].line < top.line:
        notes.append(f"The table starts on {unit} {top.line}; what is above it was left out")
    used = {at for row in body for at, cell in enumerate(row.cells[:width]) if cell.strip()}
    if not has_header:
        notes.append("No header was found, so the columns are named column_1, column_2 and so on")
        used = set(range(width if width <= len(expected) else max(used, default=0) + 1))
        figures = set() if scoring else _figure_columns(body, width)
        return TableShape(top.line, width, None, used, figures, scoring, unit, notes, skip)
    all_text = not any(is_figure(cell) for row in body for cell in row.cells)
    is_unknown = {*map(fold, top.cells)}.isdisjoint(map(fold, expected))
    if all_text and expected and is_unknown and not options.header:
        notes.append(
            f"All cells are text; {unit} {top.line} was taken for the header. If it is data, "
            "pass header=false"
        )
    cells = _line_up(uncommented(top.cells, width), body, width, notes)
    used = {at for at, cell in enumerate(cells) if cell.strip() or at in used}
    if request.scored_numbers is None:
        figures = _figure_columns(body, len(cells))
    else:
        names = set(map(fold, request.scored_numbers))
        figures = {at for at, cell in enumerate(name_columns(cells, [])) if fold(cell) in names}
    for index, row in enumerate(body[:_MOST_SUBHEADERS]):
        if not is_subheader(cells, row, body[index + 1 :], figures, scoring):
            break
        top = row
        notes.append(
            f"{unit.title()} {row.line} was left out, as units or more of the header "
            f"({quoted(', '.join(row.filled()))})"
        )
    first_line = top.line + top.span
    return TableShape(first_line, len(cells), cells, used, figures, scoring, unit, notes, skip)


def _figure_columns(rows: list[Row], width: int) -> set[int]:
    """Return the positions at which at least half of the values are no words."""
    columns = (column_values(rows[:_TYPED_ROWS], at) for at in range(width))
    return {
        at for at, cells in enumerate(columns) if len(cells) >= max(1, 2 * sum(map(is_word, cells)))
    }


def _line_up(cells: list[str], body: list[Row], width: int, notes: list[str]) -> list[str]:
    """Give a header one cell short a blank one: first for R's row names, else last."""
    if len(cells) >= width:
        needed = "".join(cells[width:]).strip() or any(len(r.cells) == len(cells) for r in body)
        return cells if needed else cells[:width]
    full = [row for row in body if len(row.cells) == width]
    too_long = [row for row in full if "".join(row.cells[len(cells) :]).strip()]
    if not too_long:
        return cells + [""] * (width - len(cells))
    all_full = not any(len(row.cells) == len(cells) for row in body)
    has_row_names = 1 < len({row.cells[0] for row in full}) == len(full)
    if 1 < len(cells) == width - 1 and all_full and has_row_names:
        notes.append("The header is one cell short, so the first column was read as row names")
        return ["", *cells]
    raise ragged_error(too_long[0], len(cells))


def ragged_error(row: Row, width: int) -> InvalidInputError:
    advice = (
        "Put quotes around a cell that holds the delimiter"
        if len(row.cells) > width
        else "Give every row all its cells, even the empty ones, or remove the line"
    )
    return InvalidInputError(
        f"Line {row.line} has {len(row.cells)} cell{'s' * (len(row.cells) != 1)} where the table "
        f"has {width}: {quoted(' | '.join(row.cells))}. {advice}, or name the right `delimiter`."
    )
