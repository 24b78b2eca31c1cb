"""How a write gets its texts embedded without holding the lock.

It first runs with zeros for the vectors that it lacks, and is rolled back before it can commit.
So whatever is wrong with it is refused before the long work. Then the texts are embedded, and it
runs again.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import numpy as np
import polars as pl

from vizinho.arrays import Singles
from vizinho.embedding.embedder import ROWS_AT_ONCE, Embedder
from vizinho.errors import StaleError
from vizinho.models.learning import Progress
from vizinho.progress import report_progress
from vizinho.tables import Schema
from vizinho.tables.column import ModelIdentity

if TYPE_CHECKING:
    from vizinho.catalog.catalog import Catalog

# A PATCH runs again whenever an append brought new texts meanwhile; past this it gets a 503.
_ATTEMPTS = 16
_REPORT_SECONDS = 0.5

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _VectorsLackingError(Exception):
    def __init__(self, table: Schema) -> None:
        self.table = table


class TextVectors:
    """The vectors that one write has made so far, and the texts that it still lacks them for."""

    def __init__(self) -> None:
        # By the model's digest too: between two runs, another replica may replace the dataset.
        self._known: dict[tuple[str, str], Singles] = {}
        self._lacking: dict[str, None] = {}

    def attached(self, table: Schema, rows: pl.DataFrame) -> pl.DataFrame:
        """Return rows that end with each embedded column's vectors: their own, if they have any."""
        if not (model := table.embedding_model):
            return rows
        columns = rows.to_dict()
        for column in table.embedded:
            own = columns.pop(column.vectors_key, None)
            columns[column.vectors_key] = (
                self._look_up(model, rows[column.name]) if own is None else own
            )
        return pl.DataFrame(columns)

    def attached_to_all(
        self, table: Schema, batches: Iterable[pl.DataFrame]
    ) -> Iterator[pl.DataFrame]:
        """Yield slices, so that the memory budget is checked before short texts swell past it."""
        for batch in batches:
            for rows in batch.iter_slices(ROWS_AT_ONCE) if table.embedded else [batch]:
                yield self.attached(table, rows)

    def require(self, table: Schema) -> None:
        """End this run of the write, if some of its vectors are only zeros."""
        if self._lacking:
            raise _VectorsLackingError(table)

    def embed(self, embedder: Embedder, table: Schema) -> None:
        model, texts = embedder.model_for(table), list(self._lacking)
        stage = f"Embedding {len(texts):,} text{'s' * (len(texts) > 1)}"
        done, due = 0, 0.0

        def count(more: int) -> None:
            nonlocal done, due
            done += more
            if done == len(texts) or time.monotonic() >= due:
                due = time.monotonic() + _REPORT_SECONDS
                report_progress(Progress(fraction=round(done / len(texts), 4), stage=stage))

        keys = ((model.identity.digest, text) for text in texts)
        self._known.update(zip(keys, model.embed(texts, count), strict=True))
        self._lacking.clear()

    def _look_up(self, model: ModelIdentity, cells: pl.Series) -> pl.Series:
        vectors = np.zeros((len(cells), model.size), np.float32)
        for row, text in enumerate(cell or "" for cell in cells):
            if (model.digest, text) in self._known:
                vectors[row] = self._known[model.digest, text]
            else:
                self._lacking[text] = None
        return pl.Series(vectors)


def embedding_between_runs(
    write: Callable[Concatenate[TextVectors, "Catalog", Arguments], Result],
) -> Callable[Concatenate["Catalog", Arguments], Result]:
    """Give a write its `TextVectors`, and run it until it lacks none. Each run's memory counts."""

    def run(catalog: "Catalog", /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        vectors = TextVectors()
        for _ in range(_ATTEMPTS):
            try:
                with catalog.working_memory.counting():
                    return write(vectors, catalog, *arguments, **named)
            except _VectorsLackingError as lacking:
                table = lacking.table
            # Out here, the traceback no longer holds the rows of that run.
            vectors.embed(catalog.embedder, table)
        raise StaleError("New texts kept arriving while the others were embedded. Try again.")

    return run
