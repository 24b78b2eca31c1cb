import itertools
import json
from dataclasses import dataclass

import polars as pl
import pytest

from vizinho.encoding import Encoder
from vizinho.formats import open_table, write_table
from vizinho.models.options import FileOptions, TableOptions
from vizinho.tables import SCHEMA_KEY, Schema, infer_schema, read_features, read_rows

BUDGET = 1 << 30


@dataclass
class Table:
    """An uploaded table, and the things that a dataset does with it."""

    schema: Schema
    rows: pl.DataFrame
    notes: str
    save: object

    def __getitem__(self, column):
        return self.rows[column].to_list()

    @property
    def task(self):
        [task] = self.schema.targets.values()
        return task

    @property
    def kinds(self):
        return {column.name: column.kind for column in self.schema.columns}

    def encoder(self, scaling=None, metric="euclidean"):
        return Encoder.fit(self.schema, self.rows, scaling, metric)

    def vectors(self, scaling=None, metric="euclidean"):
        return self.encoder(scaling, metric).encode(self.rows)

    def _open(self, body, options):
        return open_table(
            self.save(body), options, memory_budget=BUDGET, expected=self.schema.names
        )

    def append(self, body, skip=(), **options):
        options = FileOptions(**options)
        with self._open(body, options) as source:
            rows = pl.concat(read_rows(source, self.schema, options, [], skip=skip))
        assert rows[self.schema.names].schema == self.schema.dtypes()
        return rows[[*self.schema.names, *skip]].rows()

    def typed(self, body):
        with self._open(body, FileOptions()) as source:
            return pl.concat(rows for _, rows in read_features(source, self.schema, FileOptions()))

    def score(self, body):
        return self.typed(body)[:, :-1].rows()

    def export(self, dialect, metadata=None):
        carried = {SCHEMA_KEY: metadata or self.schema.model_dump_json()}
        return b"".join(write_table([self.rows], dialect, carried))


@pytest.fixture(scope="session")
def upload(tmp_path_factory):
    """Read text, bytes, a JSON value or a frame (as Parquet). The target is `y` unless given."""
    folder, numbers = tmp_path_factory.mktemp("tables"), itertools.count()

    def save(body):
        path = folder / str(next(numbers))
        if isinstance(body, pl.DataFrame):
            body.write_parquet(path)
        else:
            body = json.dumps(body) if isinstance(body, list | dict) else body
            path.write_bytes(body.encode() if isinstance(body, str) else body)
        return path

    def upload(body, target="y", **options):
        options = TableOptions(target=target, **options)
        expected = options.target[:1]
        with open_table(save(body), options, memory_budget=BUDGET, expected=expected) as source:
            schema, notes, batches = infer_schema(source, options)
            rows = pl.concat(read_rows(source, schema, options, notes, batches=batches))[
                schema.names
            ]
        assert rows.schema == schema.dtypes()
        return Table(schema, rows, "\n".join(notes), save)

    return upload


@pytest.fixture(scope="session")
def column(upload):
    """Upload cells as the column `x`, beside a whole number and a label."""

    def column(cells, delimiter=",", **options):
        lines = [(f'"{cell}"', str(row), "ab"[row % 2]) for row, cell in enumerate(cells)]
        text = "".join(delimiter.join(line) + "\n" for line in [("x", "n", "y"), *lines])
        return upload(text, **options)

    return column
