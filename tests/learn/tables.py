"""A dataset held in memory, read and encoded by the real code, and some tables to put in it."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from vizinho.encoding import Encoder
from vizinho.formats import open_table
from vizinho.learn import Sample
from vizinho.learn.tune.tuner import tune
from vizinho.models.options import TableOptions
from vizinho.predict import Voters, Voting, decide
from vizinho.search import Index, Metric, split_keys
from vizinho.tables import infer_schema, read_rows


def read(path, **options):
    options = TableOptions(**options)
    with open_table(path, options, memory_budget=1 << 30) as source:
        schema, notes, batches = infer_schema(source, options)
        return schema, pl.concat(read_rows(source, schema, options, notes, batches=batches))


class InMemory:
    split, positive, dates = "rows", None, ()
    group, time, missing = None, None, {}

    def __init__(self, schema, frame, metric="euclidean", scaling=None, tuned=None):
        self.schema, self.frame, self.scaling = schema, frame, scaling
        self.rows, [(self.target, task)] = frame.height, schema.targets.items()
        self.tuning = tuned.tuning if tuned else None
        self.metric = tuned.metric if tuned else Metric(metric)
        self.voting = tuned.voting if tuned else Voting(task, 5, "uniform", "mean")
        self.encoder = Encoder.fit(schema, frame, scaling, self.metric.name)
        column = frame[self.target]
        self.classes = None if column.dtype.is_numeric() else np.unique(column.to_numpy())
        weights = frame[schema.row_weight].to_numpy() if schema.row_weight else None
        ids = np.arange(self.rows)
        self.all = Sample(ids * 3, ids, self.encoder.encode(frame), self.targets(frame), weights)
        self.project = self.tuning.bind(self.encoder) if self.tuning else np.asarray
        self.entries = len(self.encoder.sparse_columns)
        self.index = Index(self.project(self.all.encoded), self.metric, self.entries)

    @classmethod
    def of(cls, frame, task, metric="euclidean", scaling=None, **options):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table")
            pl.DataFrame(frame).write_parquet(path)
            return cls(*read(path, target="y", task=task, **options), metric, scaling)

    def find_voters(self, encoded, k, *, offsets=False):
        rows, queries = self.all, self.project(encoded)
        distances, found = self.index.search(queries, min(k, rows.size))
        weights = None if rows.weights is None else rows.weights[found]
        voters = Voters(distances, rows.positions[found], rows.targets[found], weights)
        if not offsets:
            return voters
        values, keys = split_keys(self.index.offsets(queries, found), self.entries)
        return voters._replace(offsets=values, keys=keys if self.entries else None)

    def find_judges(self, rows, k, *, offsets=False):
        found = self.find_voters(rows.encoded, k + 1, offsets=offsets)
        others = found.positions != rows.positions[:, None]
        others[others.all(axis=1), -1] = False
        shape = rows.size, others.shape[1] - 1
        return Voters._make(
            a if a is None else a[others].reshape(shape + a.shape[2:]) for a in found
        )

    def sample(self, limit, among=None):
        rows = self.all.thinned(limit)
        return rows.take(among.holds(rows.ids, None)) if among else rows

    @property
    def class_counts(self):
        return Counter(self.all.targets.tolist())

    def stratified(self):
        return self

    def labels(self, targets):
        return (targets if self.classes is None else self.classes[targets]).tolist()

    def targets(self, frame):
        values = frame[self.target].to_numpy()
        return values if self.classes is None else np.searchsorted(self.classes, values)

    def tuned(self, seconds=3600):
        """Return the tuned dataset and the result, which ample time makes repeatable."""
        result = tune([self], seconds, lambda progress: None)
        return InMemory(self.schema, self.frame, scaling=self.scaling, tuned=result), result

    def predict(self, frame, voting=None):
        voting = voting or self.voting
        found = self.find_voters(
            self.encoder.encode(frame), voting.reach, offsets=voting.needs_offsets
        )
        return found, decide(found, voting)


def table(task, rows, seed=0, noise_columns=4):
    """y follows a, b and kind, and is noisier where a is positive. The other columns are idle."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    kind = rng.choice(["red", "green", "blue"], rows)
    y = 2 * a + np.sin(2 * b) + (kind == "red") + rng.normal(size=rows) * np.where(a > 0, 1, 0.1)
    if task == "classification":
        y = np.array(["low", "middle", "high"])[np.digitize(y, [-0.5, 1.5])]
    idle = {f"idle{n}": rng.normal(size=rows) for n in range(noise_columns)}
    return pl.DataFrame({"a": a, "b": b, "kind": kind, **idle, "y": y})
