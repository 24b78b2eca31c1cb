"""The XML inside an xlsx or ods workbook, bounded before it is unpacked and before it is parsed."""

import zipfile
from collections.abc import Iterable

from vizinho.formats.memory_limit import MemoryLimit

# The XML, with the values that are made of it.
_XML_OVERHEAD = 3
# A cell is about two elements, so this asks no more than the cell itself will.
_ELEMENT_BYTES = 48


def check_unpacked(parts: Iterable[zipfile.ZipInfo], limit: MemoryLimit) -> None:
    limit.check(sum(part.file_size for part in parts) * _XML_OVERHEAD, "The workbook, unpacked,")


def read_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """Unlike `ZipFile.read`, never unpack more than the part declares."""
    with archive.open(part) as file:
        return file.read(part.file_size)


def safe_to_parse(xml: bytes, limit: MemoryLimit) -> bytes:
    # Entities multiply text, and UTF-16 would hide them. No spreadsheet writes either.
    if b"<!ENTITY" in xml or b"\0" in xml:
        raise ValueError("The XML may declare entities.")
    limit.check((xml.count(b"<") - xml.count(b"</")) * _ELEMENT_BYTES, "The workbook's XML")
    return xml
