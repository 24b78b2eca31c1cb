"""Telling a file's format from its bytes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vizinho.formats.budget import Budget
from vizinho.formats.columnar import open_parquet
from vizinho.formats.delimited import open_delimited
from vizinho.formats.json_records import open_records
from vizinho.formats.raw_vectors import open_raw_vectors
from vizinho.formats.source import Source
from vizinho.formats.text import as_utf8
from vizinho.models.options import FileOptions


@contextmanager
def open_table(
    path: Path, options: FileOptions, *, memory_budget: int, expected: Sequence[str] = ()
) -> Iterator[Source]:
    budget = Budget(memory_budget)
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"PAR1"):
        yield open_parquet(path, budget)
        return
    text, dialect = as_utf8(path, options.encoding, path.with_name(path.name + ".utf8"))
    if re.match(rb"\s*[\[{]", head):
        yield (head.lstrip()[:1] == b"{" and open_raw_vectors(text, budget)) or open_records(text, dialect, budget)
    else:
        yield open_delimited(text, dialect, options, budget, expected)
