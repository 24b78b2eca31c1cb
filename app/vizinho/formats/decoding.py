"""Bytes in any encoding, as a file of UTF-8 whose lines end in a line feed."""

import codecs
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from charset_normalizer import from_bytes

from vizinho.errors import InvalidInputError
from vizinho.formats.dialect import CSV, Dialect
from vizinho.formats.names import quoted

_CHUNK = 1 << 20
_SAMPLE = 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def as_utf8(path: Path, encoding: str | None, scratch: Path) -> tuple[Path, Dialect]:
    """Return the file itself or a converted copy at `scratch`, and how its text was written."""
    with path.open("rb") as file:
        head = file.read(_SAMPLE)
    codec = _codec(encoding or _detect(path), head)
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
        return path, dialect
    try:
        with (
            path.open(encoding=codec, newline=None if dialect.line_end == "\r" else "") as text,
            scratch.open("w", encoding="utf-8", newline="") as copy,
        ):
            copy.writelines(iter(partial(text.read, _CHUNK), ""))
    except UnicodeError:
        raise undecodable("The file", codec) from None
    return scratch, dialect


def undecodable(where: str, codec: str = "utf-8") -> InvalidInputError:
    return InvalidInputError(
        f"{where} is not valid {codec} text. Save the file as UTF-8, or name its `encoding`."
    )


def _detect(path: Path) -> str:
    """Judge by the first bytes that are not ASCII, which may come anywhere in the file."""
    with path.open("rb") as file:
        while sample := file.read(_SAMPLE):
            if sample.isascii():
                continue
            # Three more bytes complete a character that the sample would cut in two.
            sample += re.split(rb"[^\x80-\xbf]", file.read(3))[0] if sample[-1] > 127 else b""
            matches = from_bytes(
                sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
            )
            # On a short sample the library's own ranking can put cp1252 before valid UTF-8.
            best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
            if best is None:
                raise _not_text()
            return best.encoding
    return "utf-8"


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
        "The body is not a table in a known format: CSV or other delimited text, xlsx, Parquet, "
        "Arrow, .npy, JSON or JSON Lines. Text cannot hold NUL bytes, unless it is in an "
        "`encoding` such as `utf-16`: then name that."
    )
