"""A stored dataset, with the arrays that `learn` is given and its results are checked against."""

import polars as pl

from tests.catalog.in_process import append, upload
from tests.learn.quick_tuning import less_work
from vizinho.catalog.neighbours import SearchRequest
from vizinho.catalog.write.precondition import UNCONDITIONAL
from vizinho.learn.tune.tuner import tune
from vizinho.predict import decide


class Stored:
    def __init__(self, catalog, frame, task, **options):
        self._catalog, self._name = catalog, f"d{len(catalog.loaded)}"
        self._options, self.task, self.frame = options, task, pl.DataFrame(frame)
        upload(catalog, self._name, self.frame, target="y", task=task, **options)

    @property
    def snapshot(self):
        return self._catalog.current(self._name)

    @property
    def view(self):
        return self.snapshot.targets["y"]

    @property
    def encoder(self):
        return self.view.encoder

    @property
    def voting(self):
        return self.view.voting

    @property
    def all(self):
        return self.view.sample(self.view.rows)

    def append(self, frame):
        append(self._catalog, self._name, frame)

    def tune(self, seconds=3600, report=lambda progress: None):
        """Return a result, which ample time makes repeatable, and store nothing."""
        with less_work():
            return tune([self.view], seconds, report)

    def with_tuning(self, result):
        """Return another dataset with the first upload's rows."""
        twin = Stored(self._catalog, self.frame, self.task, **self._options)
        with self._catalog.editing(twin._name, UNCONDITIONAL) as (snapshot, draft):
            chosen = result.tuning, result.voting, result.metric
            draft.configure(snapshot.configuration.tuned(*chosen))
            self._catalog.publish(draft)
        return twin

    def targets(self, frame):
        return self.view.column.encode(frame)

    def find_voters(self, encoded, k, offsets=False):
        snapshot = self.snapshot
        vectors, k = snapshot.model.project(encoded), min(k, snapshot.rows)
        request = SearchRequest(vectors, k, snapshot.vote_columns, offsets=offsets)
        return self.view.voters(snapshot.shards.search(request))

    def predict(self, frame, voting=None):
        voting = voting or self.voting
        found = self.find_voters(self.encoder.encode(frame), voting.reach, voting.needs_offsets)
        return found, decide(found, voting)
