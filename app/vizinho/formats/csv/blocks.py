"""The rows of a delimited file, streamed: Polars reads the regular blocks, Python the odd ones."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from vizinho.cells.figures import is_figure
from vizinho.formats.csv.characters import count_bytes, count_unquoted, find_bytes, has_odd_quote
from vizinho.formats.csv.splitting import GAPS, SPACES, split_rows
from vizinho.formats.decoding import undecodable
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.sniff.footer import TAIL_ROWS, count_footer, footer_note, without_sums
from vizinho.formats.sniff.row import Row
from vizinho.formats.sniff.shape import REPEATED_HEADER, TableShape, ragged_error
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
        """Make a pass over the rows, holding the last ones back until the footer is known."""
        held: list[pl.DataFrame] = []
        ragged: list[Row] = []
        for frame, more_ragged in self._blocks(types):
            ragged += more_ragged
            if ragged and len(ragged) + (frame[LINE] > ragged[0].line).sum() > TAIL_ROWS:
                raise ragged_error(ragged[0], self._fewest_cells)
            if 2 * sum(part.height * part.width for part in held) >= BATCH_CELLS:
                earlier = pl.concat(held, how="vertical_relaxed")
                if (ready := earlier.height - max(0, TAIL_ROWS - frame.height)) > 0:
                    yield earlier[:ready]
                    held = [earlier[ready:]] * (ready < earlier.height)
            held.append(frame)
        if held and (last := self._without_footer(held, ragged)).height:
            yield without_sums(last, self.shape, "line")

    def _without_footer(self, held: list[pl.DataFrame], ragged: list[Row]) -> pl.DataFrame:
        frame = pl.concat(held, how="vertical_relaxed")
        last = frame.tail(TAIL_ROWS)
        fitting = [
            Row(line, [cell or "" for cell in cells], 1 + "".join(filter(None, cells)).count("\n"))
            for cells, line in zip(last[:, :-1].cast(pl.String).rows(), last[LINE], strict=True)
        ]
        tail = sorted(fitting + ragged)
        footer = tail[len(tail) - count_footer(tail, self.shape.width) :]
        if ragged and ragged[0] not in footer:
            raise ragged_error(ragged[0], self._fewest_cells)
        if not footer:
            return frame
        self.shape.note(footer_note(footer[0], "line"))
        return frame.filter(frame[LINE] < footer[0].line)

    def _blocks(self, types: NumericTypes) -> Iterator[tuple[pl.DataFrame, list[Row]]]:
        """Yield each block's rows, and apart from them those of the wrong width."""
        line = self.shape.first_line
        size = largest = LARGEST_BLOCK * min(
            1 + self.shape.width // _COLUMNS_PER_BLOCK, _MOST_BLOCKS
        )
        with self.path.open("rb") as file:
            start = file.seek(self.offset)
            while block := self._read_block(file, size):
                count = count_bytes(block, "\n")
                if block.isspace():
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
                    yield self.split_ragged(filter(Row.has_text, rows))
                    line = rows[-1].line + rows[-1].span
                start = file.tell()

    def _read_block(self, file: BinaryIO, size: int) -> bytes:
        """Read whole lines, and a few more if that ends a quoted cell."""
        # Finding the line end first spares a copy of the block.
        start = file.tell()
        end = file.seek(min(start + size, self.path.stat().st_size))
        end += len(_read_line(file, self.limit))
        file.seek(start)
        parts = [file.read(end - start)]
        quotes = count_bytes(parts[0], '"') if b'"' in parts[0] else 0
        while (
            quotes % 2 and len(parts) < _MOST_EXTRA_LINES and (line := _read_line(file, self.limit))
        ):
            parts.append(line)
            quotes += line.count(b'"')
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
        frame = frame.hstack([pl.Series(LINE, line + starts)])
        if _holds(frame[:, 0], "") or frame[:, 0].has_nulls():
            numbers = pl.selectors.numeric() - pl.selectors.by_name(LINE)
            filled = numbers.is_not_null(), pl.col(pl.String).str.strip_chars() != ""
            frame = frame.filter(pl.any_horizontal(filled))

        if self._header_cell and _holds(frame[:, self._header_cell[0]], self._header_cell[1]):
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

    def split_ragged(self, rows: Iterable[Row]) -> tuple[pl.DataFrame, list[Row]]:
        """Return the rows that fit the table, and apart from them those of the wrong width."""
        width = self.shape.width
        kept, ragged = [], []
        for row in rows:
            fits = len(row.cells) >= self._fewest_cells and not "".join(row.cells[width:]).strip()
            if self.shape.is_repeated_header(row.cells):
                self.shape.note(REPEATED_HEADER)
            elif fits:
                kept.append(row)
            elif row.is_comment_only():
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
    def _schema(self) -> dict[str, pl.DataType]:
        return {f"column_{at + 1}": pl.String() for at in range(self.shape.width)}

    @cached_property
    def _fewest_cells(self) -> int:
        """A row may stop short only of empty columns that have no name."""
        return max(self.shape.used) + 1

    @cached_property
    def _header_cell(self) -> tuple[int, str] | None:
        """One header cell and its position, to look for where the header may come again."""
        cells = enumerate(cell.strip() for cell in self.shape.header or ())
        words = [(at, cell) for at, cell in cells if cell and not is_figure(cell)]
        return words[-1] if words else None


def _holds(column: pl.Series, text: str) -> bool:
    return column.dtype == pl.String and column.str.strip_chars().eq(text).any()
