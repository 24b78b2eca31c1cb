"""Bytes in any encoding, as a file of UTF-8 whose lines end in a line feed."""

import codecs
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import chardetng_py

from vizinho.errors import InvalidInputError
from vizinho.formats.dialect import CSV, Dialect
from vizinho.formats.names import quoted

_CHUNK = 1 << 20
_SAMPLE = 1 << 16
_BOMS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8",
}
# The detector expects the encodings of a country. With none it misread 12 of 253 Western European
# tables, and with this one none; other scripts are told apart either way.
_COUNTRY = b"pt"
# The detector has the web's names, which stand for Windows' wider code pages.
_CODECS = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950", "windows-874": "cp874"}


def as_utf8(path: Path, encoding: str | None, scratch: Path) -> tuple[Path, Dialect, list[str]]:
    """Return the file or a converted copy at `scratch`, how its text was written, and notes."""
    with path.open("rb") as file:
        head = file.read(_SAMPLE)
    stated = encoding or next((name for boms, name in _BOMS.items() if head.startswith(boms)), None)
    cells = [] if stated else _sample(path)
    codec = _codec(stated or _guess(cells), head)
    notes = []
    if not stated and codec != "utf-8":
        words = b", ".join(cells[:3]).decode(codec, "replace")[:40]
        notes.append(
            f"The file is not UTF-8. It was read as {codec}, which gives {quoted(words)}; if that "
            "is garbled, name the `encoding`"
        )
    start = head.decode(codec, errors="replace")
    if "\0" in start:
        raise _not_text()
    line_end = re.search(r"\r*\n|\r", start)
    dialect = replace(
        CSV,
        encoding=codec,
        bom=start.startswith("\ufeff"),
        line_end=line_end[0][-2:] if line_end else "\n",
    )
    if codec == "utf-8" and dialect.line_end != "\r":
        return path, dialect, notes
    try:
        with (
            path.open(encoding=codec, newline=None if dialect.line_end == "\r" else "") as text,
            scratch.open("w", encoding="utf-8", newline="") as copy,
        ):
            copy.writelines(iter(partial(text.read, _CHUNK), ""))
    except UnicodeError:
        raise undecodable("The file", codec) from None
    return scratch, dialect, notes


def undecodable(where: str, codec: str = "utf-8") -> InvalidInputError:
    return InvalidInputError(
        f"{where} is not valid {codec} text. Save the file as UTF-8, or name its `encoding`."
    )


def _guess(cells: list[bytes]) -> str:
    text = b" %b " % b" ".join(cells)
    name = str(chardetng_py.detect(text, allow_utf8=True, tld=_COUNTRY)).lower()
    return _CODECS.get(name, name)


def _sample(path: Path) -> list[bytes]:
    """Return the first cells that are not ASCII, which may come anywhere in the file.

    Each comes once, as repeated categories and figures would outweigh the text in the detector.
    """
    with path.open("rb") as file:
        while chunk := file.read(_SAMPLE):
            if not chunk.isascii():
                # A byte this low is part of no longer character, so none is cut in two.
                chunk += re.split(rb"[\0-/]", file.read(_SAMPLE), maxsplit=1)[0]
                cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", chunk))
                return [cell for cell in cells if not cell.isascii()]
    return []


def _codec(encoding: str, head: bytes) -> str:
    """Return the codec's own name, with a byte order, so that a BOM is one more character."""
    try:
        "a".encode(encoding).decode(encoding, errors="replace")
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"{quoted(encoding)} is not an `encoding`. Try `utf-8`, `utf-16` or `cp1252`."
        ) from None
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if head.startswith((b"\xfe\xff", b"\0")) else "-le")
    return name


def _not_text() -> InvalidInputError:
    return InvalidInputError(
        "The body is not a table in a known format: CSV or other delimited text, a workbook, "
        "Parquet, Arrow, .npy, JSON, ARFF or libsvm. Text cannot hold NUL bytes, unless it is "
        "in an `encoding` such as `utf-16`: then name that."
    )
