"""An Excel workbook, one sheet of which is read into memory."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from vizinho.cells.figures import is_figure
from vizinho.errors import InvalidInputError
from vizinho.formats.damage import refusing_damage
from vizinho.formats.dialect import Dialect
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.names import listed, match_column, quoted
from vizinho.formats.python_values import as_written, to_column
from vizinho.formats.sniff.footer import TAIL_ROWS, count_footer, footer_note, without_sums
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import REPEATED_HEADER, SAMPLE_ROWS, find_shape
from vizinho.formats.source import LINE, Source, in_batches
from vizinho.formats.workbook.size import check_workbook
from vizinho.models.options import FileOptions

# A judgement: how far below its titles a sheet's header is looked for.
_SEARCHED_ROWS = 30

SheetRow = tuple[int, Sequence[Any]]


def open_workbook(
    path: Path, options: FileOptions, limit: MemoryLimit, expected: Sequence[str]
) -> Source:
    """Open the sheet that is asked for, or else the first with data."""
    with refusing_damage("workbook"), path.open("rb") as file:
        check_workbook(path, limit)
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheet, rows = _choose_sheet(workbook, options.sheet, expected)
            others = [name for name in workbook.sheet_names if name != sheet]
    limit.check_width(len(rows[0][1]))

    shape = find_shape(list(map(_as_row, rows[:SAMPLE_ROWS])), options.header, expected, "row")
    if others and options.sheet is None:
        rest = listed(others, most=30)
        shape.note(f"The sheet {quoted(sheet)} was read; `sheet` can name another: {rest}")
    rows = [row for row in rows if row[0] >= shape.first_line]
    body = [row for row in rows if not shape.is_repeated_header(row[1])]
    if len(body) < len(rows):
        shape.note(REPEATED_HEADER)
    if footer := count_footer(list(map(_as_row, body[-TAIL_ROWS:])), shape.width):
        shape.note(footer_note(_as_row(body[-footer]), "row"))
        del body[-footer:]

    values = [[_value(cells[at]) for _, cells in body] for at in range(shape.width)]
    filled = {at for at, column in enumerate(values) if any(v is not None for v in column)}
    named = {at for at in shape.used if shape.header is None or shape.header[at].strip()}
    names, headings = shape.name_columns(named | filled)
    columns = [to_column(name, values[at]) for at, name in names.items()]
    mixed = frozenset(
        column.name
        for at, column in zip(names, columns, strict=True)
        if column.dtype == pl.String and {int, float} & set(map(type, values[at]))
    )
    frame = pl.DataFrame([*columns, pl.Series(LINE, [line for line, _ in body], pl.Int64)])
    dialect = Dialect(
        "xlsx", header=shape.header is not None, headings=headings, sheet=sheet, mixed=mixed
    )
    batches = partial(in_batches, without_sums(frame, shape, "row").cast({pl.Null: pl.String}))
    return Source(list(names.values()), dialect, batches, "row", typed=False, notes=shape.notes)


def _choose_sheet(
    workbook: CalamineWorkbook, asked: str | None, expected: Sequence[str]
) -> tuple[str, list[SheetRow]]:
    """Pass over a cover sheet: one that is no table, or lacks the target that a later one has."""
    target = expected[0] if len(expected) == 1 and not is_figure(expected[0]) else None
    best: tuple[int, str, list[SheetRow]] = (0, "", [])
    for name in _sheet_names(workbook, asked):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        numbered = enumerate(sheet.to_python(), (sheet.start or (0, 0))[0] + 1)
        rows: list[SheetRow] = [(n, row) for n, row in numbered if any(str(c).strip() for c in row)]
        top = [_as_row(row).filled() for row in rows[:_SEARCHED_ROWS]]
        is_table = any(len(cells) > 1 for cells in top)
        if any(match_column(target, cells) for cells in top) if target else is_table:
            return name, rows
        if (rank := bool(rows) + is_table) > best[0]:
            best = (rank, name, rows)
    if not best[0]:
        where = "The workbook" if asked is None else f"The sheet {quoted(asked)}"
        raise InvalidInputError(f"{where} is empty. Send a table with at least one row.")
    return best[1:]


def _sheet_names(workbook: CalamineWorkbook, asked: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    names = [sheet.name for sheet in sheets]
    if asked is None:
        return names
    if name := match_column(asked, names):
        return [name]
    known = listed(names, most=30)
    raise InvalidInputError(f"There is no sheet {quoted(asked)}. The sheets are {known}.")


def _value(cell: Any) -> Any:
    """Undo what a sheet does to values: all numbers are floats, and an empty cell is a string."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    return None if type(cell) is str and not cell.strip() else cell


def _as_row(row: SheetRow) -> Row:
    values = map(_value, row[1])
    return Row(row[0], ["" if value is None else as_written(value) for value in values])
