"""A file with a row on each line, as batches of text cells."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from vizinho.formats.csv.blocks import read_lines
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.source import LINE, batch_rows

NumberedLine = tuple[int, str]


def content_lines(path: Path, limit: MemoryLimit, comment: str) -> Iterator[NumberedLine]:
    """Yield the trimmed lines that are neither blank nor comments."""
    with path.open("rb") as file:
        for number, line in enumerate(read_lines(file, limit, 1), 1):
            if (text := line.lstrip("\ufeff").strip()) and not text.startswith(comment):
                yield number, text


def text_batches(
    lines: Iterator[NumberedLine],
    names: list[str],
    split: Callable[[int, str], Sequence[str | None]],
) -> Iterator[pl.DataFrame]:
    # An eighth of the usual batch, as its cells are first Python strings.
    while batch := list(islice(lines, batch_rows(8 * len(names)))):
        columns = zip(names, zip(*(split(*line) for line in batch), strict=True), strict=True)
        numbers = pl.Series(LINE, [number for number, _ in batch])
        yield pl.DataFrame(
            [*(pl.Series(name, cells, pl.String) for name, cells in columns), numbers]
        )
