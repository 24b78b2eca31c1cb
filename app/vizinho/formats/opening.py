"""Telling a file's format from its bytes, and opening it."""

import gzip
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from vizinho.errors import NO_ROOM, DiskFullError, InvalidInputError
from vizinho.formats.binary.arrow_size import CONTINUATION, FILE_MAGIC
from vizinho.formats.binary.columnar import open_arrow, open_parquet
from vizinho.formats.binary.npy import open_npy
from vizinho.formats.csv.read_csv import open_delimited
from vizinho.formats.damage import refusing_damage
from vizinho.formats.decoding import as_utf8
from vizinho.formats.json.raw_vectors import open_raw_vectors
from vizinho.formats.json.records import open_records
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.source import Source
from vizinho.formats.workbook.read_workbook import open_workbook
from vizinho.models.options import FileOptions

# Enough to tell JSON Lines from one object, unless the first line is very long.
_HEAD = 1 << 16
_CHUNK = 1 << 20
# Once this much is unpacked, the size of the whole is projected from it.
_PROJECTED_FROM = 64 << 20

_JSON = re.compile(rb"""(\xef\xbb\xbf)?\s*(\[\s*([\[{\]"]|-?\d[\d.]*\s*,)|\{\s*["'}])""")
_RAW_VECTORS = re.compile(rb'(\xef\xbb\xbf)?\s*\{[^\[{]*"(features|targets|ids)"\s*:')
_JSON_LINES = re.compile(rb"\}\s*\n\s*\{")
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook. Save it as xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b": (
        "packed in a way that cannot be read. Unpack it, or use gzip, once"
    ),
    rb"(?s:.{257})ustar[\0 ]": "a tar archive. Send the table inside it",
    rb'(\xef\xbb\xbf)?\s*+((#|//|/\*|```).*+\s++)++(\[\s*)?\{\s*"': (
        "JSON under a comment or a code fence. Remove the lines around the JSON"
    ),
    rb"%PDF-": "a PDF document. Send the table as CSV or xlsx",
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table))": (
        "a web page or XML. If it came from a download link, fetch the raw file"
    ),
    rb"(?i:--\S+\r?\ncontent-disposition)": "a form. Send the file itself, with `curl -T file`",
}


@contextmanager
def open_table(
    path: Path, options: FileOptions, *, memory_budget: int, expected: Sequence[str] = ()
) -> Iterator[Source]:
    """Open a file of any format. `expected` column names help to find its header."""
    limit = MemoryLimit(memory_budget)
    unpacked, converted = (path.with_name(path.name + end) for end in (".unpacked", ".utf8"))
    try:
        try:
            is_gzip = _head(path).startswith(b"\x1f\x8b")
            if is_gzip:
                _gunzip(path, unpacked, limit)
            source = _open(unpacked if is_gzip else path, converted, options, limit, expected)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise DiskFullError("There is no room on disk to unpack the file.") from error
            raise
        source.dialect = replace(source.dialect, gzip=is_gzip)
        yield source
    finally:
        unpacked.unlink(missing_ok=True)
        converted.unlink(missing_ok=True)


def _open(
    path: Path, scratch: Path, options: FileOptions, limit: MemoryLimit, expected: Sequence[str]
) -> Source:
    head = _head(path)
    # A header can begin with PAR1 or ARROW1 too, but binary bytes follow the real signatures.
    if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", head):
        return open_parquet(path, limit)
    if head.startswith((FILE_MAGIC + b"\0", CONTINUATION)):
        return open_arrow(path, "arrow" if head.startswith(FILE_MAGIC) else "arrow_stream", limit)
    if head.startswith(b"\x93NUMPY"):
        return open_npy(path, limit)
    if head.startswith(b"PK\x03\x04"):
        return open_workbook(path, options, limit, expected)
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise InvalidInputError(f"The body is {what}.")

    text, dialect = as_utf8(path, options.encoding, scratch)
    head = _head(text)
    if not _JSON.match(head):
        return open_delimited(text, dialect, options, limit, expected)
    may_be_vectors = _RAW_VECTORS.match(head) and not _JSON_LINES.search(head)
    vectors = open_raw_vectors(text, limit) if may_be_vectors else None
    return vectors or open_records(text, dialect, limit)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def _gunzip(path: Path, target: Path, limit: MemoryLimit) -> None:
    packed, size = path.stat().st_size, 0
    with refusing_damage("gzip file"), path.open("rb") as raw, target.open("wb") as copy:
        for chunk in iter(partial(gzip.GzipFile(fileobj=raw).read, _CHUNK), b""):
            size += len(chunk)
            # Halved, because a file may pack better at its start than further on.
            projected = size * packed / raw.tell() / 2 if size > _PROJECTED_FROM else 0
            limit.check(max(size, projected), "The gzip file, unpacked,")
            copy.write(chunk)
