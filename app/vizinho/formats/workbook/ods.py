"""The sheets of an OpenDocument spreadsheet.

They are read from the XML, as calamine shows neither percentages nor merged cells, and repeats
rows and cells before their size can be checked.
"""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.workbook.sheet import Merge, Percentage, Sheet, Sheets, check_span
from vizinho.formats.workbook.xml_parts import check_unpacked, read_part, safe_to_parse

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_LIBREOFFICE_TYPE = (
    "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
)
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_SPACING = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
# A longer run of spaces is cut to this, so that a few bytes cannot ask for any number of them.
_MOST_SPACES = 32

Run = tuple[int, int, int, int, Any]
"""A value that fills a rectangle: its first row and column, its height and width, the value."""


def ods_sheets(path: Path, limit: MemoryLimit) -> Sheets:
    with zipfile.ZipFile(path) as archive:
        content = archive.getinfo("content.xml")
        check_unpacked([content], limit)
        xml = safe_to_parse(read_part(archive, content), limit)
    sheets: list[tuple[bool, str, list[Run], list[Merge]]] = []
    hidden_styles: set[str] = set()
    runs: list[Run] = []
    merges: list[Merge] = []
    row = 0
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag == f"{_TABLE}table-row":
            height = _count(element, "number-rows-repeated")
            _read_row(element, row, height, runs, merges)
            row += height
            element.clear()
        elif element.tag == f"{_TABLE}table":
            is_hidden = element.get(f"{_TABLE}style-name") in hidden_styles
            sheets.append((is_hidden, element.get(f"{_TABLE}name", ""), runs, merges))
            runs, merges, row = [], [], 0
        elif element.tag.endswith("}style") and any(
            part.get(f"{_TABLE}display") == "false" for part in element
        ):
            hidden_styles.update(v for key, v in element.items() if key.endswith("}name"))
    sheets.sort(key=lambda sheet: sheet[0])
    return {name: partial(_expanded, runs, merges, limit) for _, name, runs, merges in sheets}


def _read_row(
    element: Element, row: int, height: int, runs: list[Run], merges: list[Merge]
) -> None:
    column = 0
    for cell in element:
        width = _count(cell, "number-columns-repeated")
        if (value := _value(cell)) != "":
            runs.append((row, column, height, width, value))
            down, across = (
                _count(cell, "number-rows-spanned"),
                _count(cell, "number-columns-spanned"),
            )
            if down * across > 1:
                merges.append(((row, column), (row + down - 1, column + across - 1)))
        column += width


def _expanded(runs: list[Run], merges: list[Merge], limit: MemoryLimit) -> Sheet:
    height, width = (max((run[at] + run[at + 2] for run in runs), default=0) for at in (0, 1))
    text = sum(down * across * len(value) for *_, down, across, value in runs if type(value) is str)
    check_span(height, width, limit, text)
    rows = [[""] * width for _ in range(height)]
    for top, left, down, across, value in runs:
        for row in rows[top : top + down]:
            row[left : left + across] = [value] * across
    return Sheet(rows, merges)


def _count(element: Element, name: str) -> int:
    return max(1, int(element.get(_TABLE + name, 1)))


def _value(cell: Element) -> Any:
    match cell.get(_LIBREOFFICE_TYPE) or cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency":
            return float(cell.attrib[f"{_OFFICE}value"])
        case "percentage":
            return Percentage.of(float(cell.attrib[f"{_OFFICE}value"]))
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value", "").lower() == "true"
        case "date":
            text = cell.attrib[f"{_OFFICE}date-value"]
            return (dt.datetime if "T" in text else dt.date).fromisoformat(text.removesuffix("Z"))
        case "time" if parts := _DURATION.fullmatch(cell.attrib[f"{_OFFICE}time-value"]):
            days, hours, minutes, seconds = (float(part or 0) for part in parts.groups()[1:])
            span = dt.timedelta(days, seconds, minutes=minutes, hours=hours)
            span = -span if parts[1] else span
            return span if span.days else (dt.datetime.min + span).time()
        case "error":
            return ""
    paragraphs = ("".join(_pieces(part)) for part in cell if part.tag == f"{_TEXT}p")
    return "\n".join(paragraphs) or cell.get(f"{_OFFICE}string-value", "")


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        yield _SPACING.get(child.tag, "") * min(int(child.get(f"{_TEXT}c", 1)), _MOST_SPACES)
        yield from _pieces(child)
        yield child.tail or ""
