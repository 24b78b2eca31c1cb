"""A workbook, one sheet of which is read into memory."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from vizinho.cells.figures import is_figure
from vizinho.errors import InvalidInputError
from vizinho.formats.damage import refusing_damage
from vizinho.formats.dialect import Dialect
from vizinho.formats.names import fold, listed, match_column, quoted
from vizinho.formats.open_request import OpenRequest
from vizinho.formats.python_values import as_written, to_column
from vizinho.formats.sniff.footer import TAIL_ROWS, line_before_footer
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import REPEATED_HEADER, SAMPLE_ROWS, TableShape, find_shape
from vizinho.formats.sniff.totals import Totals
from vizinho.formats.source import LINE, Source, in_batches
from vizinho.formats.workbook.ods import ods_sheets
from vizinho.formats.workbook.sheet import Percentage, Sheet, Sheets
from vizinho.formats.workbook.xls import xls_sheets
from vizinho.formats.workbook.xlsx import xlsx_sheets

# A judgement: how far below its titles a sheet's header is looked for.
_SEARCHED_ROWS = 30
# A judgement: notes beside a table fill at most this share of its rows.
_SIDE_NOTE_SHARE = 0.1
_READERS = {"xlsx": xlsx_sheets, "xls": xls_sheets, "ods": ods_sheets}

SheetRow = tuple[int, list[Any]]


def workbook_kind(members: Collection[str]) -> str | None:
    """Tell from the names in a zip file whether it is a workbook."""
    names = {name.lower().replace("\\", "/") for name in members}
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "[content_types].xml" in names:
        raise InvalidInputError("The body is an Office document but not xlsx. Save it as xlsx.")
    return "ods" if {"content.xml", "meta-inf/manifest.xml"} <= names else None


def open_workbook(path: Path, kind: str, request: OpenRequest) -> Source:
    """Open the sheet that is asked for, or else the first with data."""
    with refusing_damage("workbook"):
        sheets = _READERS[kind](path, request.limit)
        name, sheet, rows = _choose_sheet(sheets, request)
    request.limit.check_width(len(sheet.rows[0]))
    shape = find_shape(list(map(_as_row, rows[:SAMPLE_ROWS])), request, "row")
    if len(sheets) > 1 and request.options.sheet is None:
        others = listed([other for other in sheets if other != name], most=30)
        shape.note(f"The sheet {quoted(name)} was read; `sheet` can name another: {others}")
    body = _body(sheet, rows, shape)

    values = [[_value(cells[at]) for _, cells in body] for at in range(shape.width)]
    lines = pl.Series(LINE, [line for line, _ in body], pl.Int64)
    frame = pl.DataFrame([*(to_column(str(at), cells) for at, cells in enumerate(values)), lines])
    kept = Totals(shape, partial(in_batches, frame)).left_out_of(frame)[LINE]
    if len(kept) < len(lines):
        # Without the totals' labels, a column may have another type.
        rows_kept = lines.search_sorted(kept).to_list()
        values = [[cells[row] for row in rows_kept] for cells in values]
        frame = pl.DataFrame(
            [*(to_column(str(at), cells) for at, cells in enumerate(values)), kept]
        )

    names, headings = shape.name_columns(_table_columns(frame, shape, request.expected))
    texts = {name: values[at] for at, name in names.items() if frame.dtypes[at] == pl.String}
    types = {name: set(map(type, cells)) for name, cells in texts.items()}
    mixed = frozenset(name for name in types if types[name] - {str, type(None)})
    points = frozenset(name for name in types if types[name] & {float, Percentage})
    frame = frame[:, [*names, shape.width]].cast({pl.Null: pl.String})
    frame.columns = [*names.values(), LINE]
    dialect = Dialect(
        "xlsx", header=shape.header is not None, headings=headings, sheet=name, mixed=mixed
    )
    batches = partial(in_batches, frame)
    return Source(
        list(names.values()),
        dialect,
        batches,
        "row",
        typed=False,
        notes=shape.notes,
        typed_points=points,
        skip=shape.skip,
        sheets=tuple(sheets),
    )


def _choose_sheet(sheets: Sheets, request: OpenRequest) -> tuple[str, Sheet, list[SheetRow]]:
    """Pass over a cover sheet: one that is no table, or lacks the names that a later one has."""
    asked, skip = request.options.sheet, request.options.skip or 0
    if asked is not None and not (asked := match_column(asked, list(sheets))):
        known = listed(list(sheets), most=30)
        raise InvalidInputError(
            f"There is no sheet {quoted(request.options.sheet)}. The sheets are {known}."
        )
    wanted = {fold(name) for name in request.expected if not is_figure(name)}
    best, best_rank = None, 0
    for name in [asked] if asked else sheets:
        sheet = sheets[name]()
        sheet.fill_down(request.limit)
        numbered = enumerate(sheet.rows, sheet.start[0] + 1)
        rows = [(n, row) for n, row in numbered if n > skip and any(str(c).strip() for c in row)]
        top = [_as_row(row).filled() for row in rows[:_SEARCHED_ROWS]]
        is_table = any(len(cells) > 1 for cells in top)
        is_named = any(2 * len(wanted.intersection(map(fold, row))) >= len(wanted) for row in top)
        if is_named if wanted else is_table:
            return name, sheet, rows
        if (rank := bool(rows) + is_table) > best_rank:
            best, best_rank = (name, sheet, rows), rank
    if best is None:
        where = f"The sheet {quoted(asked)}" if asked else "The workbook"
        after = f" after the {skip:,} rows that `skip` leaves out" if skip else ""
        raise InvalidInputError(f"{where} is empty{after}. Send a table with at least one row.")
    return best


def _body(sheet: Sheet, filled: list[SheetRow], shape: TableShape) -> list[SheetRow]:
    """Return the rows under the header and above any footer. Blank ones are only scored."""
    filled = [row for row in filled if row[0] >= shape.first_line]
    end = line_before_footer(list(map(_as_row, filled[-TAIL_ROWS:])), shape)
    end = end or (filled[-1][0] if filled else 0)
    rows = enumerate(sheet.rows, sheet.start[0] + 1) if shape.scoring else filled
    table = [row for row in rows if shape.first_line <= row[0] <= end]
    body = [row for row in table if not shape.is_repeated_header(row[1])]
    if len(body) < len(table):
        shape.note(REPEATED_HEADER)
    # Only now, so that a title or remark has not passed for a full row.
    sheet.fill_across(shape.first_line)
    return body


def _table_columns(frame: pl.DataFrame, shape: TableShape, expected: Sequence[str]) -> set[int]:
    """Return the positions that have a name or a value, less those of notes beside the table."""
    counts = [frame.height - column.null_count() for column in frame[:, :-1]]
    named = {at for at in shape.used if shape.header is None or shape.header[at].strip()}
    used = named | {at for at, count in enumerate(counts) if count}
    gap = next((at for at in range(min(used, default=0), shape.width) if at not in used), None)
    beside = sorted(at for at in used if gap is not None and at > gap)
    headings = [shape.header[at] for at in beside] if shape.header else []
    if (
        beside
        and {*map(fold, headings)}.isdisjoint(map(fold, expected))
        and all(frame.dtypes[at] == pl.String for at in beside)
        and all(counts[at] <= _SIDE_NOTE_SHARE * frame.height for at in beside)
    ):
        first = frame[:, beside[0]].drop_nulls()[0]
        shape.note(f"The notes to the right of the table were left out ({quoted(first)})")
        return used.difference(beside)
    return used


def _value(cell: Any) -> Any:
    """Undo what a sheet does to values: all numbers are floats, and an empty cell is a string."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
    return None if type(cell) is str and not cell.strip() else cell


def _as_row(row: SheetRow) -> Row:
    values = map(_value, row[1])
    return Row(row[0], ["" if value is None else as_written(value) for value in values])
