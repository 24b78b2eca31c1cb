from dataclasses import dataclass

import polars as pl
import pytest

from vizinho.formats import LINE, Source, open_table, write_table
from vizinho.models.options import FileOptions


@dataclass
class Table:
    """A file, read whole."""

    source: Source
    batches: list[pl.DataFrame]

    @property
    def columns(self):
        return self.source.columns

    @property
    def frame(self):
        return pl.concat(self.batches).drop(LINE)

    @property
    def rows(self):
        return self.frame.rows() if self.batches else []

    @property
    def lines(self):
        return pl.concat(self.batches)[LINE].to_list()

    @property
    def notes(self):
        return " ".join(self.source.notes)

    def written_back(self):
        return b"".join(write_table(self.batches, self.source.dialect))


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Open a body, and make one pass over it."""

    def read(body, expected=(), budget=1 << 30, scored_numbers=None, **options):
        path = tmp_path_factory.mktemp("body") / "body"
        path.write_bytes(body.encode() if isinstance(body, str) else body)
        with open_table(
            path,
            FileOptions(**options),
            memory_budget=budget,
            expected=expected,
            scored_numbers=scored_numbers,
        ) as source:
            table = Table(source, list(source.batches()))
        assert list(path.parent.iterdir()) == [path]
        return table

    return read
