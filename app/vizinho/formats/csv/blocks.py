"""The rows of a delimited file, streamed: Polars reads the regular blocks, Python the odd ones."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from vizinho.cells.figures import is_figure
from vizinho.formats.csv.characters import (
    count_bytes,
    count_unquoted,
    find_bytes,
    has_odd_quote,
    has_padded_integer,
)
from vizinho.formats.csv.formula_guard import unguarded
from vizinho.formats.csv.splitting import GAPS, SPACES, split_rows
from vizinho.formats.csv.table_end import Block, above_footer, holds, without_blank_rows
from vizinho.formats.decoding import undecodable
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import REPEATED_HEADER, TableShape
from vizinho.formats.sniff.totals import Totals
from vizinho.formats.source import BATCH_CELLS, LINE

# A larger block spreads Polars' fixed cost but takes more memory. One with an odd line is cut
# down, as far as the smallest size, for Python to split.
LARGEST_BLOCK = 8 << 20
SMALLEST_BLOCK = 32 << 10
# Each column of each block has a fixed cost, so a wide table gets up to this many blocks at once.
_MOST_BLOCKS, _COLUMNS_PER_BLOCK = 4, 128
# Under this size, Python is done before Polars has started its threads.
POLARS_FROM = 4 << 10
# Splitting a line in Python takes up to this many times its size.
_LINE_OVERHEAD = 32
# A quote still open after so many lines may be a stray one, which Python sorts out.
_MOST_EXTRA_LINES = 100
# With several cells, a line that starts so may be a faulty row as well as a comment.
_HASHTAG = re.compile(r"#\w")

NumericTypes = dict[int, pl.DataType]
"""The positions to parse as numbers. One is taken out once a cell there does not fit."""


def read_lines(file: BinaryIO, limit: MemoryLimit, number: int) -> Iterator[str]:
    """Yield the lines that follow, the first of which has this `number`."""
    while line := _read_line(file, limit):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise undecodable(f"Line {number}") from None
        number += 1


def _read_line(file: BinaryIO, limit: MemoryLimit) -> bytes:
    longest = max(limit.nbytes // _LINE_OVERHEAD, SMALLEST_BLOCK)
    line = file.readline(longest + 1)
    if len(line) > longest:
        limit.check(len(line) * _LINE_OVERHEAD, "One line of the file")
    return line


@dataclass
class BlockReader:
    """Reads the lines under the header. Its frames have a column for each position, then `LINE`."""

    path: Path
    offset: int
    delimiter: str
    shape: TableShape
    limit: MemoryLimit

    def frames(self, types: NumericTypes) -> Iterator[pl.DataFrame]:
        """Make a pass over the rows that are data."""
        frames = map(self._totals.left_out_of, self._above_footer(types))
        return (frame for frame in frames if frame.height)

    def _above_footer(self, types: NumericTypes) -> Iterator[pl.DataFrame]:
        return above_footer(self._blocks(types), self.shape, self.limit, BATCH_CELLS // 2)

    def _blocks(self, types: NumericTypes) -> Iterator[Block]:
        line = self.shape.first_line
        size = largest = LARGEST_BLOCK * min(
            1 + self.shape.width // _COLUMNS_PER_BLOCK, _MOST_BLOCKS
        )
        with self.path.open("rb") as file:
            start = file.seek(self.offset)
            while block := self._read_block(file, size):
                count = count_bytes(block, "\n")
                if block.isspace() and not self.shape.scoring:
                    line += count
                elif (frame := self._parse_regular(block, line, count, types)) is not None:
                    yield frame, []
                    line += count
                    size = min(2 * size, largest)
                elif size > SMALLEST_BLOCK and len(block) > SMALLEST_BLOCK:
                    # Close in on the odd lines, so that Polars still reads the rest.
                    size = max(min(size, len(block)) // 8, SMALLEST_BLOCK)
                    file.seek(start)
                else:
                    lines = chain(
                        read_lines(io.BytesIO(block), self.limit, line),
                        read_lines(file, self.limit, line + count),
                    )
                    rows = list(split_rows(lines, count, self.delimiter, line))
                    yield self.split_ragged(filter(self._is_row, rows))
                    line = rows[-1].line + rows[-1].span
                start = file.tell()

    def _read_block(self, file: BinaryIO, size: int) -> bytes:
        """Read whole lines, and a few more if that ends a quoted cell."""
        # Finding the line end first spares a copy of the block.
        if (start := file.tell()) >= self._end:
            return b""
        end = file.seek(min(start + size, self._end))
        end += len(_read_line(file, self.limit))
        file.seek(start)
        parts = [file.read(end - start)]
        quotes = count_bytes(parts[0], '"') if b'"' in parts[0] else 0
        while quotes % 2 and len(parts) < _MOST_EXTRA_LINES and file.tell() < self._end:
            parts.append(_read_line(file, self.limit))
            quotes += parts[-1].count(b'"')
        # At the very end of its input, Polars would let one delimiter too many pass.
        return b"".join(parts if parts[-1][-1:] in (b"", b"\n") else [*parts, b"\n"])

    def _parse_regular(
        self, block: bytes, line: int, count: int, types: NumericTypes
    ) -> pl.DataFrame | None:
        """Parse `count` lines with Polars, unless that might not give what Python would."""
        if len(block) < POLARS_FROM or self.delimiter == GAPS:
            return None
        if count * self.shape.width > 2 * len(block):
            return None  # Mostly short lines, which Polars would fill up to the full width.
        quotes = find_bytes(block, '"') if b'"' in block else np.empty(0, np.int64)
        if len(quotes) and (
            self.delimiter == SPACES or has_odd_quote(quotes, block, self.delimiter)
        ):
            return None
        if self.delimiter == SPACES:
            block = b"\n".join(b" ".join(text.split()) for text in block.split(b"\n"))
        if pl.Int64() in types.values() and has_padded_integer(block, self.delimiter):
            # These come as text, since 007 may be a code.
            types = {at: dtype for at, dtype in types.items() if dtype != pl.Int64}
        if (frame := self._parse(block, types)) is None:
            return None

        starts = np.arange(count)
        if frame.height != count:
            ends_a_row = np.searchsorted(quotes, find_bytes(block, "\n")[: count - 1]) % 2 == 0
            starts = starts[np.concatenate([[True], ends_a_row])]
        if frame.height != len(starts):
            return None
        if (quotes[1::2] - quotes[::2] == 1).any():
            text = pl.col(pl.String)
            frame = frame.with_columns(pl.when(text != "").then(text))
        if b"'" in block:
            texts = (column for column in frame if column.dtype == pl.String)
            frame = frame.with_columns(unguarded(text, self.delimiter) for text in texts)
        frame = frame.hstack([pl.Series(LINE, line + starts)])
        if not self.shape.scoring:
            frame = without_blank_rows(frame)

        if self._header_cell and holds(frame[:, self._header_cell[0]], self._header_cell[1]):
            return None
        # Polars fills up a short row with nulls, which only a count of the delimiters reveals.
        if frame[:, self.shape.width - 1].has_nulls():
            between = count_unquoted(block, self.delimiter, quotes)
            if between != len(starts) * (self.shape.width - 1):
                return None
        return frame

    def _parse(self, block: bytes, types: NumericTypes) -> pl.DataFrame | None:
        schema = {name: types.get(at, pl.String()) for at, name in enumerate(self._schema)}
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(block, has_header=False, separator=self.delimiter, schema=schema)
        frame = self._parse(block, {}) if types else None
        if frame is None:
            return None
        for at in [*types]:
            if frame[:, at].cast(types[at], strict=False).null_count() > frame[:, at].null_count():
                del types[at]
        return frame

    def _is_row(self, row: Row) -> bool:
        """A blank row is scored, but an empty line is a row only in a table of one column."""
        is_blank_row = len(row.cells) > 1 or self.shape.width == 1
        return (self.shape.scoring and is_blank_row) or row.has_text()

    def split_ragged(self, rows: Iterable[Row]) -> Block:
        width, fewest = self.shape.width, self.shape.fewest_cells
        kept, ragged = [], []
        for row in rows:
            fits = len(row.cells) >= fewest and not "".join(row.cells[width:]).strip()
            if self.shape.is_repeated_header(row.cells):
                self.shape.note(REPEATED_HEADER)
            elif fits or not row.has_text():
                kept.append(row)
            elif row.is_comment_only() and (
                len(row.cells) == 1 or not _HASHTAG.match(row.cells[0])
            ):
                self.shape.note("Comment lines among the rows were left out")
            else:
                ragged.append(row)
        padded = [row.cells + [""] * (width - len(row.cells)) for row in kept]
        columns = [
            pl.Series(name, [cells[at] or None for cells in padded], pl.String)
            for at, name in enumerate(self._schema)
        ]
        lines = pl.Series(LINE, [row.line for row in kept], pl.Int64)
        return pl.DataFrame([*columns, lines]), ragged

    @cached_property
    def _totals(self) -> Totals:
        return Totals(self.shape, partial(self._above_footer, {}))

    @cached_property
    def _end(self) -> int:
        """Where the last line with anything on it ends: empty lines after it are no rows."""
        with self.path.open("rb") as file:
            for start in reversed(range(0, self.path.stat().st_size, SMALLEST_BLOCK)):
                file.seek(start)
                if text := file.read(SMALLEST_BLOCK).rstrip(b"\r\n"):
                    return start + len(text)
        return 0

    @cached_property
    def _schema(self) -> dict[str, pl.DataType]:
        return {f"column_{at + 1}": pl.String() for at in range(self.shape.width)}

    @cached_property
    def _header_cell(self) -> tuple[int, str] | None:
        """One header cell and its position, to look for where the header may come again."""
        cells = enumerate(cell.strip() for cell in self.shape.header or ())
        words = [(at, cell) for at, cell in cells if cell and not is_figure(cell)]
        return words[-1] if words else None
