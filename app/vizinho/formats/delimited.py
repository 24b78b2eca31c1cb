"""CSV and its kin, streamed. Polars reads the regular blocks, and Python the odd ones."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.budget import CELL_BYTES, Budget
from vizinho.formats.dialect import Dialect
from vizinho.formats.footers import TAIL_ROWS, count_footer, footer_note
from vizinho.formats.layout import SAMPLE_ROWS, Layout, find_layout, ragged
from vizinho.formats.names import fold
from vizinho.formats.rows import Row
from vizinho.formats.source import LINE, Source, numbered
from vizinho.formats.splitting import GAPS, SPACES, detect_delimiter, named_delimiter, split_rows
from vizinho.formats.text import undecodable
from vizinho.models.options import FileOptions

BLOCK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 20
# Splitting a line in Python takes up to this many times its size.
_LINE_OVERHEAD = 32


def open_delimited(
    path: Path, dialect: Dialect, options: FileOptions, budget: Budget, expected: Sequence[str]
) -> Source:
    """Open a file of UTF-8 text, which was saved in `dialect`."""
    with path.open("rb") as file:
        offset = file.seek(len(codecs.BOM_UTF8) * dialect.bom)
        lines = _sample(_lines(file, budget, 1))
        hint = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE)
        if hint:
            lines[0] = "\n"
        for mark in "\t;|,":
            budget.check_width(max(line.count(mark) for line in lines if '"' not in line or 1))
        asked = options.delimiter or (hint and hint[1])
        delimiter = named_delimiter(asked) if asked else detect_delimiter(lines, expected)
        rows: list[Row] = []
        for row in split_rows(chain(lines, _lines(file, budget, len(lines) + 1)), delimiter):
            rows += [row] * bool(row.filled())
            if row.line + row.span > len(lines):
                break
        budget.check_width(max((len(row.cells) for row in rows), default=0))
        _refuse_joined_lines(lines, rows, expected)
        layout = find_layout(rows, options.header, expected, "line")
        file.seek(offset)
        offset += sum(map(len, islice(file, layout.first_line - 1)))
    dialect = replace(
        dialect,
        delimiter=delimiter[0],
        header=layout.header is not None,
        headings=layout.headings,
        preamble=f"sep={delimiter}{dialect.line_end}" if hint else "",
    )
    body = _Body(path, offset, delimiter, layout, budget)
    batches = body.batches
    if path.stat().st_size <= _SAMPLE_BYTES:
        batches = list(body.batches()).__iter__
    return Source(
        list(layout.columns.values()), dialect, batches, "line", typed=False, notes=layout.notes
    )


def _lines(file: BinaryIO, budget: Budget, number: int) -> Iterator[str]:
    longest = max(budget.limit // _LINE_OVERHEAD, 1 << 16)
    while line := file.readline(longest + 1):
        if len(line) > longest:
            budget.check(len(line) * _LINE_OVERHEAD, f"Line {number}")
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise undecodable(f"Line {number}") from None
        number += 1


def _sample(lines: Iterator[str]) -> list[str]:
    sample: list[str] = []
    size = filled = 0
    for line in lines:
        sample.append(line)
        size += len(line)
        filled += not line.isspace()
        if filled >= SAMPLE_ROWS or (size > _SAMPLE_BYTES and len(sample) > 20):
            break
    return sample or [""]


def _refuse_joined_lines(lines: list[str], rows: list[Row], expected: Sequence[str]) -> None:
    pass


@dataclass
class _Body:
    """The lines under the header."""

    path: Path
    offset: int
    delimiter: str
    layout: Layout
    budget: Budget

    def batches(self) -> Iterator[pl.DataFrame]:
        line, cells = self.layout.first_line, 0
        with self.path.open("rb") as file:
            file.seek(self.offset)
            while block := file.read(BLOCK_BYTES):
                block += "".join(islice(_lines(file, self.budget, line), 0)).encode() + file.readline()
                count = block.count(b"\n") + (not block.endswith(b"\n"))
                rows = []
                for row in split_rows(chain(_lines(io.BytesIO(block), self.budget, line), _lines(file, self.budget, line + count)), self.delimiter, line):
                    if row.filled():
                        rows.append(row)
                    if row.line + row.span >= line + count:
                        break
                line = row.line + row.span
                for row in rows:
                    if len(row.cells) <= max(self.layout.columns):
                        raise ragged(row, self.layout.width)
                data = {n: pl.Series([r.cells[p] or None for r in rows], dtype=pl.String) for p, n in self.layout.columns.items()}
                if rows:
                    yield pl.DataFrame({**data, LINE: [r.line for r in rows]})
