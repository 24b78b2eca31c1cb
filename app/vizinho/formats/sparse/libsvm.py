"""The libsvm or SVMlight format: a label, then `index:value` for each value that is not zero."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.dialect import CSV
from vizinho.formats.memory_limit import DeclaredSize, MemoryLimit
from vizinho.formats.names import quoted
from vizinho.formats.source import Source
from vizinho.formats.sparse.lines import content_lines, text_batches

_LABEL = "column_1"
_NUMBER = r"[-+]?[\d.]++(?:[eE][-+]?\d++)?"
_ROW = re.compile(rf"{_NUMBER}(?:\s++\d{{1,9}}:{_NUMBER})*+\s*+(?:#.*)?")
# Looser: a row may be cut short, and one with `qid` or several labels is refused as libsvm.
_LIKE_A_ROW = re.compile(r"[-+\d.,eE]++(?:\s++(?:\d++|qid):[-+\d.eE]*+)*+\s*+\d*+")
_NO_TIME_OF_DAY = re.compile(r"\s(?![0-2]?\d:[0-5]\d(\s|$))\d+:")
_FEATURE = re.compile(r"feature_(\d{1,9})")
_SNIFFED_LINES = 20


def is_libsvm(head: bytes) -> bool:
    lines = head.decode("utf-8-sig", "replace").split("\n", _SNIFFED_LINES)[:_SNIFFED_LINES]
    rows = [row for line in lines if (row := line.partition("#")[0].strip())]
    return all(map(_LIKE_A_ROW.fullmatch, rows)) and any(map(_NO_TIME_OF_DAY.search, rows))


def open_libsvm(path: Path, limit: MemoryLimit, expected: Sequence[str]) -> Source:
    """Name each feature for its index, so that files agree whichever indexes they happen to use."""
    known = [int(match[1]) for name in expected if (match := _FEATURE.fullmatch(name))]
    first, last, rows = min([1, *known]), max([1, *known]), 0
    for line in content_lines(path, limit, "#"):
        indexes = _parse(*line)[1]
        first, last, rows = min([first, *indexes]), max([last, *indexes]), rows + 1
    DeclaredSize(rows, last - first + 2, 0, 0).check(limit, "The libsvm file, with its zeros,")
    indexes_in_order = range(first, last + 1)
    names = [_LABEL, *(f"feature_{index}" for index in indexes_in_order)]

    def split(number: int, text: str) -> list[str]:
        label, values = _parse(number, text)
        return [label, *(values.get(index, "0") for index in indexes_in_order)]

    def batches() -> Iterator[pl.DataFrame]:
        return text_batches(content_lines(path, limit, "#"), names, split)

    note = f"The file is in libsvm format: {_LABEL} is its label, and absent values are 0"
    return Source(names, CSV, batches, "line", typed=False, label=_LABEL, notes=[note])


def _parse(number: int, text: str) -> tuple[str, dict[int, str]]:
    if not _ROW.fullmatch(text):
        raise InvalidInputError(
            f"Line {number} of the libsvm file is not one label and then index:value pairs: "
            f"{quoted(text)}. Correct it, or send the table as CSV."
        )
    label, *pairs = text.partition("#")[0].replace(":", " ").split()
    return label.removeprefix("+"), dict(zip(map(int, pairs[::2]), pairs[1::2], strict=True))
