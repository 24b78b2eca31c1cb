"""Telling a file's format from its bytes, and opening it."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vizinho.errors import NO_ROOM, DiskFullError, InvalidInputError
from vizinho.formats.archives import gunzip, unzip_table, zip_members
from vizinho.formats.binary.arrow_size import CONTINUATION, FILE_MAGIC
from vizinho.formats.binary.columnar import open_arrow, open_parquet
from vizinho.formats.binary.npy import open_npy
from vizinho.formats.csv.read_csv import open_delimited
from vizinho.formats.decoding import as_utf8
from vizinho.formats.json.raw_vectors import open_raw_vectors
from vizinho.formats.json.records import open_records
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.open_request import OpenRequest
from vizinho.formats.source import Source
from vizinho.formats.sparse.arff import is_arff, open_arff
from vizinho.formats.sparse.libsvm import is_libsvm, open_libsvm
from vizinho.formats.workbook.read_workbook import open_workbook, workbook_kind
from vizinho.models.options import FileOptions

# Enough to tell JSON Lines from one object, unless the first line is very long.
_HEAD = 1 << 16
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_NPY = b"\x93NUMPY"
ARRAY_SIGNATURES = (_NPY, FILE_MAGIC + b"\0", CONTINUATION)

_JSON = re.compile(rb"""(\xef\xbb\xbf)?\s*(\[\s*([\[{\]"]|-?\d[\d.]*\s*,)|\{\s*["'}])""")
_RAW_VECTORS = re.compile(rb'(\xef\xbb\xbf)?\s*\{[^\[{]*"(features|targets|ids)"\s*:')
_JSON_LINES = re.compile(rb"\}\s*\n\s*\{")
_OTHER_FORMATS = {
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x1f\x8b|PK\x03\x04": (
        "packed in a way that cannot be read. Unpack it, or use gzip or zip, once"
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
    path: Path,
    options: FileOptions,
    *,
    memory_budget: int,
    expected: Sequence[str] = (),
    scored_numbers: Collection[str] | None = None,
) -> Iterator[Source]:
    """Open a file of any format. `expected` column names help to find its header.

    A file to score comes with `scored_numbers`, the dataset's number and date columns. It keeps
    every row, blank ones too, unless a word in one of those shows that the row is no data.
    """
    request = OpenRequest(options, MemoryLimit(memory_budget), expected, scored_numbers)
    copies = [path.with_name(path.name + end) for end in (".gunzipped", ".unzipped", ".utf8")]
    gunzipped, unzipped, converted = copies
    try:
        try:
            if is_gzip := _head(path).startswith(b"\x1f\x8b"):
                gunzip(path, gunzipped, request.limit)
                path = gunzipped
            if _head(path).startswith(_ZIP) and not workbook_kind(zip_members(path)):
                unzip_table(path, unzipped, request.limit)
                path = unzipped
            source = _open_binary(path, request) or _open_text(path, converted, request)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise DiskFullError("There is no room on disk to unpack the file.") from error
            raise
        source.dialect = replace(source.dialect, gzip=is_gzip)
        yield source
    finally:
        for copy in copies:
            copy.unlink(missing_ok=True)


def open_arrays(file: Path | bytes, head: bytes, limit: MemoryLimit) -> Source:
    """Open Arrow or .npy, which need not be on disk. `head` has one of `ARRAY_SIGNATURES`."""
    if head.startswith(_NPY):
        return open_npy(file, limit)
    return open_arrow(file, "arrow" if head.startswith(FILE_MAGIC) else "arrow_stream", limit)


def _open_binary(path: Path, request: OpenRequest) -> Source | None:
    head, limit = _head(path), request.limit
    # A header can begin with PAR1 or ARROW1 too, but binary bytes follow the real signatures.
    if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", head):
        _refuse_skip(request, "Parquet")
        return open_parquet(path, limit)
    if head.startswith(ARRAY_SIGNATURES):
        _refuse_skip(request, ".npy" if head.startswith(_NPY) else "Arrow")
        return open_arrays(path, head, limit)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return open_workbook(path, "xls", request)
    if head.startswith(_ZIP) and (kind := workbook_kind(zip_members(path))):
        return open_workbook(path, kind, request)
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise InvalidInputError(f"The body is {what}.")
    return None


def _open_text(path: Path, scratch: Path, request: OpenRequest) -> Source:
    text, dialect, notes = as_utf8(path, request.options.encoding, scratch)
    head, limit = _head(text), request.limit
    if _JSON.match(head):
        _refuse_skip(request, "JSON")
        may_be_vectors = _RAW_VECTORS.match(head) and not _JSON_LINES.search(head)
        vectors = open_raw_vectors(text, limit) if may_be_vectors else None
        source = vectors or open_records(text, dialect, limit)
    elif is_arff(head):
        _refuse_skip(request, "ARFF")
        source = open_arff(text, limit)
    elif is_libsvm(head) and not request.options.delimiter:
        _refuse_skip(request, "libsvm")
        source = open_libsvm(text, limit, request.expected)
    else:
        source = open_delimited(text, dialect, request)
    source.notes[:0] = notes
    return source


def _refuse_skip(request: OpenRequest, title: str) -> None:
    if request.options.skip:
        raise InvalidInputError(
            f"`skip` is for delimited text and workbooks, and this is {title}. Leave it out."
        )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)
