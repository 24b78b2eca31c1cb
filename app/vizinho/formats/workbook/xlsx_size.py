"""What an xlsx workbook would take in memory, measured from its XML before any of it is loaded.

A cap on the loader's memory would refuse the same files, but only after filling that memory.
"""

import re
import zipfile

from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.workbook.sheet import check_span
from vizinho.formats.workbook.xml_parts import check_unpacked, read_part

_WINDOW = 1 << 20
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^>]*+(?<!/)>""")
_CELL_WITH_NO_PLACE = re.compile(rb"<(?:\w+:)?c(?:>|\s(?![^>]*\br=))")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^>]*?\sr=["'](\d{1,10}))?""")
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHARED_CELL = re.compile(rb"""t=["']s["'][^>]*+>\s*<(?:\w+:)?v>(\d{1,10})""")


def check_xlsx(archive: zipfile.ZipFile, limit: MemoryLimit) -> None:
    parts = {p.filename.lower(): p for p in archive.infolist() if "media/" not in p.filename}
    check_unpacked(parts.values(), limit)
    strings = parts.pop("xl/sharedstrings.xml", None)
    lengths = [len(s) for s in _STRING_END.split(read_part(archive, strings))] if strings else []
    for part in parts.values():
        if b"sheetData" in (xml := read_part(archive, part)):
            _check_sheet(xml, lengths, limit)


def _check_sheet(xml: bytes, string_lengths: list[int], limit: MemoryLimit) -> None:
    height, width = _extent(xml)
    cells = check_span(height, width, limit)
    if cells + 2 * max(string_lengths, default=0) * height * width > limit.nbytes:
        indexes = (int(match[1]) for match in _SHARED_CELL.finditer(xml))
        text = sum(string_lengths[index] for index in indexes if index < len(string_lengths))
        check_span(height, width, limit, text)


def _extent(xml: bytes) -> tuple[int, int]:
    """Return the rows and columns that a sheet's values span; the declared range may be wrong."""
    height, letters = 0, {b""}
    for start in range(0, len(xml), _WINDOW):
        # The windows overlap, so that no tag is cut in two.
        if places := _FILLED_CELL.findall(xml, start, start + _WINDOW + 4096):
            columns, rows = zip(*places, strict=True)
            letters.update(columns)
            height = max(height, *map(int, set(rows)))
    width = max(map(column_number, letters))
    if _CELL_WITH_NO_PLACE.search(xml):
        # Such a cell follows the one before it, in a row that may follow the one before it too.
        position = 0
        for row in _ROW.finditer(xml):
            position = int(row[1] or position + 1)
            height = max(height, position)
        width += max(len(_CELL_WITH_NO_PLACE.findall(row)) for row in xml.split(b"row>"))
    return height, width


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
