"""The sheets of an xlsx workbook.

calamine reads the cells, but shows no number formats. So it takes a percentage for a plain number,
and a date before 1900 for a time of day: such cells are read again from the XML.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.workbook.sheet import Sheet, Sheets, Shown, formatted_value, shown_as
from vizinho.formats.workbook.xlsx_size import check_xlsx, column_number
from vizinho.formats.workbook.xml_parts import check_unpacked, read_part, safe_to_parse

# The formats that a workbook need not define, by number (ECMA-376, 18.8.30).
_BUILT_IN: dict[int, Shown | None] = {
    **dict.fromkeys((9, 10), "percentage"),
    **dict.fromkeys((14, 15, 16, 17, 22), "date"),
    **dict.fromkeys((18, 19, 20, 21, 45, 47), "time"),
    46: "duration",
}
# How the numbers begin that calamine may get wrong. It takes a time of 24:00 or more for a date.
_MISREAD: dict[Shown, bytes] = {
    "percentage": b"",
    "date": b"-",
    "time": b"[-1-9]",
    "duration": rb"-|[\d.]+[eE]\+?\d|\d{9}",
}


def xlsx_sheets(path: Path, limit: MemoryLimit) -> Sheets:
    packed = path.read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(packed))
    check_xlsx(archive, limit)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(packed))

    def load(name: str) -> Sheet:
        # First, as calamine panics at a date that is far out of range.
        corrections = list(_formatted_cells(partial(_part, archive, limit), name))
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        for row, column, value in corrections:
            rows[row - top][column - left] = value
        return Sheet(rows, sheet.merged_cell_ranges, (top, left))

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return {sheet.name: partial(load, sheet.name) for sheet in sheets}


def _formatted_cells(part: Callable[[str], bytes], name: str) -> Iterator[tuple[int, int, Any]]:
    """Yield the row, column and value of each formatted number, if calamine may misread any."""
    if not (styles := _styles(part("styles.xml") or b"<none/>")):
        return
    book = ElementTree.fromstring(part("workbook.xml"))
    from_1904 = any(one.get("date1904") in ("1", "true") for one in book.iterfind("{*}workbookPr"))
    sheet = next(one for one in book.iterfind("{*}sheets/*") if one.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(part("_rels/workbook.xml.rels"))
    xml = part(next(one.attrib["Target"] for one in links if one.get("Id") == link))
    if not any(_may_be_misread(xml, styles, shown) for shown in set(styles.values())):
        return
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        # A row or cell that does not say where it is follows the one before it.
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_number(letters.encode()) - 1 if letters else column + 1
            shown = styles.get(cell.get("s", ""))
            if shown and cell.get("t", "n") == "n" and (number := cell.findtext("{*}v")):
                yield row, column, formatted_value(float(number), shown, from_1904, (row, column))
        element.clear()


def _may_be_misread(xml: bytes, styles: dict[str, Shown], shown: Shown) -> bool:
    """A quick look, which spares most sheets a second parse."""
    numbers = "|".join(style for style, kind in styles.items() if kind == shown).encode()
    formula = rb"(?:<(?:\w+:)?f\b[^>]*+>(?:[^<]*+</(?:\w+:)?f>)?\s*)?"
    cell = rb"""s=["'](?:%b)["'][^>]*+>\s*%b<(?:\w+:)?v>(?:%b)"""
    return re.search(cell % (numbers, formula, _MISREAD[shown]), xml) is not None


def _styles(xml: bytes) -> dict[str, Shown]:
    """Return how each style shows a number, for those that show it as something else."""
    root = ElementTree.fromstring(xml)
    formats = _BUILT_IN | {
        int(one.get("numFmtId", 0)): shown_as(one.get("formatCode", ""))
        for one in root.iterfind("{*}numFmts/*")
    }
    styles = (formats.get(int(one.get("numFmtId", 0))) for one in root.iterfind("{*}cellXfs/*"))
    return {str(at): shown for at, shown in enumerate(styles) if shown}


def _part(archive: zipfile.ZipFile, limit: MemoryLimit, target: str) -> bytes:
    name = "xl/" + target.lower().removeprefix("/").removeprefix("xl/")
    parts = (one for one in archive.infolist() if one.filename.lower().replace("\\", "/") == name)
    if (part := next(parts, None)) is None:
        return b""
    check_unpacked([part], limit)
    return safe_to_parse(read_part(archive, part), limit)
