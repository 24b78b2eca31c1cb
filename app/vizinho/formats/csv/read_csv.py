"""Opening delimited text: the delimiter, the header and the columns."""

import codecs
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats.csv.blocks import BlockReader, read_lines
from vizinho.formats.csv.delimiters import DELIMITERS, detect_delimiter, named_delimiter
from vizinho.formats.csv.splitting import split_rows
from vizinho.formats.dialect import Dialect
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.open_request import OpenRequest
from vizinho.formats.sniff.shape import SAMPLE_ROWS, find_shape
from vizinho.formats.source import LINE, NumericPass, Source
from vizinho.read_ahead import read_ahead

# The sample of a wide file stops at this size, once it has lines enough to compare with a header.
_SAMPLE_BYTES = 1 << 18
_FEWEST_SAMPLE_LINES = 12
# A file up to this size is parsed once and kept, whatever the number of passes. It is kept as text,
# which costs more for each column than parsing numbers does, so a wide one is not.
_CACHED_BYTES, _CACHED_COLUMNS = 2 << 20, 128
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')


def open_delimited(path: Path, dialect: Dialect, request: OpenRequest) -> Source:
    """Open a file of UTF-8 text, which was saved in `dialect`."""
    options, limit, expected, _ = request
    first = 1 + (options.skip or 0)
    with path.open("rb") as file:
        offset = file.seek(len(codecs.BOM_UTF8) * dialect.bom)
        following = islice(read_lines(file, limit, 1), first - 1, None)
        lines = _sample(following)
        _check_width(lines, limit, expected)
        if hint := _EXCEL_HINT.fullmatch(lines[0]):
            lines[0] = "\n"
        asked = options.delimiter or (hint and hint[1])
        delimiter = named_delimiter(asked) if asked else detect_delimiter(lines, expected)
        rows = list(split_rows(chain(lines, following), len(lines), delimiter, first))
        limit.check_width(max((len(row.cells) for row in rows), default=0))
        shape = find_shape(rows, request, "line")
        # With no line end, a body makes sense only as one row of a known table.
        is_one_line = first == 1 and not lines[0].endswith("\n")
        if is_one_line and (shape.header or shape.width > len(expected) + 1):
            raise _joined_lines()
        file.seek(offset)
        offset += sum(map(len, islice(file, shape.first_line - 1)))

    reader = BlockReader(path, offset, delimiter, shape, limit)
    is_small = path.stat().st_size <= _CACHED_BYTES and shape.width <= _CACHED_COLUMNS
    cached = list(reader.frames({})) if is_small else None
    used = set(shape.used)
    if len(used) < shape.width:
        # A column with no name is dropped only if it is empty to the last line.
        for frame in reader.frames({}) if cached is None else cached:
            used |= {at for at in range(shape.width) if at not in used and _has_text(frame[:, at])}
    names, headings = shape.name_columns(used)

    def named(frame: pl.DataFrame) -> pl.DataFrame:
        batch = frame[:, [*names, shape.width]] if len(names) < shape.width else frame.clone()
        batch.columns = [*names.values(), LINE]
        return batch

    def head() -> pl.DataFrame:
        body = (row for row in rows if row.line >= shape.first_line and row.has_text())
        return named(reader.split_ragged(body)[0])

    def batches(types: Mapping[str, pl.DataType]) -> Iterator[pl.DataFrame]:
        placed = {at: types[name] for at, name in names.items() if name in types}
        return map(named, read_ahead(reader.frames(placed)) if cached is None else cached)

    dialect = replace(
        dialect,
        delimiter=delimiter[0],
        header=shape.header is not None,
        headings=headings,
        preamble=f"sep={delimiter}{dialect.line_end}" if hint else "",
    )
    return Source(
        list(names.values()),
        dialect,
        partial(batches, {}),
        "line",
        typed=False,
        notes=shape.notes,
        # Skipping Excel's `sep=` line would lose the delimiter.
        skip=None if hint else shape.skip,
        numeric_pass=NumericPass(head, batches) if cached is None else None,
    )


def _sample(lines: Iterator[str]) -> list[str]:
    sample: list[str] = []
    size = filled = 0
    for line in lines:
        sample.append(line)
        size += len(line)
        filled += bool(line.strip(DELIMITERS + " \r\n"))
        if filled >= SAMPLE_ROWS or (size > _SAMPLE_BYTES and len(sample) > _FEWEST_SAMPLE_LINES):
            break
    return sample or ["\n"]


def _check_width(lines: list[str], limit: MemoryLimit, expected: Sequence[str]) -> None:
    """Refuse a very wide file, or a long one that lost its line ends, before it is split."""
    longest = _QUOTED.sub("", max(lines, key=len))
    width = 1 + max(map(longest.count, DELIMITERS))
    # Far wider than one row of the dataset, even with decimal commas and extra columns.
    if not lines[0].endswith("\n") and width > 2 * len(expected) + 100:
        raise _joined_lines()
    limit.check_width(width)


def _joined_lines() -> InvalidInputError:
    return InvalidInputError(
        "The body is a single line with no line end. `curl -d @file` strips line ends: send the "
        "file with `curl -T file`, or with `--data-binary @file`."
    )


def _has_text(column: pl.Series) -> bool:
    return column.null_count() < len(column) and (column.str.strip_chars() != "").any()
