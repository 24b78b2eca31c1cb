"""A small .npy or Arrow file as the instances of an ordinary prediction, which costs far less."""

from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE
from vizinho.formats.memory_limit import MemoryLimit
from vizinho.formats.opening import open_arrays
from vizinho.models.predictions import ScoreOptions
from vizinho.query.answer import Answer
from vizinho.query.plan import Plan
from vizinho.query.score_file import Answered, ScoredFile, check_rows, media_type, rendered
from vizinho.settings import Settings
from vizinho.tables import Schema

# A judgement: past this many cells, making Python objects of them costs more than reading a file.
MOST_RECORD_CELLS = 2**13
# Enough for bytes to become float64s. A small body that unpacks to more is no small work.
MOST_GROWTH = 8

_NO_CELLS = pl.DataFrame()
_NUMBERS = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.UInt8}
_PLAIN: dict[str, Container[type]] = {
    "number": _NUMBERS,
    "category": {pl.String},
    "text": {pl.String},
}


class BinaryBatch:
    """Takes only cells that mean the same in JSON. What it refuses is to be scored as a file."""

    def __init__(self, body: bytes, table: Schema, options: ScoreOptions, limits: Settings) -> None:
        limit = MemoryLimit(min(MOST_GROWTH * len(body), limits.memory_budget))
        self._source, self._table, self._options = open_arrays(body, body, limit), table, options
        if options.match or options.skip:
            raise _not_plain()
        self.instances: Any
        if (matrix := self._source.matrix) is not None and len(matrix):
            self._cells, self.instances = _NO_CELLS, matrix.astype(np.float64, "C")
        elif len(batches := list(self._source.batches())) == 1:
            self._cells = batches[0]
            self._cells.drop_in_place(LINE)
            self.instances = self._read(self._cells)
        else:
            raise _not_plain()

    def render(
        self, plan: Plan, answers: Iterable[Answer], notes: list[str]
    ) -> tuple[bytes, ScoredFile]:
        if plan.snapshot.table is not self._table:  # A write may have moved the columns.
            raise _not_plain()
        source, options, rows = self._source, self._options, len(self.instances)
        check_rows(plan, rows, options, only_if_quick=False)
        source.notes += notes
        content = bytearray()
        for piece in rendered(plan, source, options, self._with_cells(answers)):
            content += piece
            plan.check_answer(len(content))
        return bytes(content), ScoredFile(media_type(source, options), rows, source.notes)

    def _with_cells(self, answers: Iterable[Answer]) -> Answered:
        done = 0
        for answer in answers:
            yield self._cells.slice(done, answer.size), answer
            done += answer.size

    def _read(self, cells: pl.DataFrame) -> Floats | list[dict[str, Any]]:
        table, given = self._table, self._source.columns
        features, dtypes = table.features, dict(zip(given, cells.dtypes, strict=True))
        if any(table.match(name) not in (name, None) for name in given):
            raise _not_plain()  # Two spellings might name the same column.
        # One list column under another name stands for all the features.
        is_packed = len(given) == 1 and given[0] not in table.by_name
        names = given if is_packed else [one.name for one in features]
        first = dtypes.get(names[0])
        if len(names) == 1 and isinstance(first, pl.Array) and type(first.inner) in _NUMBERS:
            return np.array(cells.get_column(names[0]).to_numpy(), np.float64)
        if not all(type(dtypes.get(one.name)) in _PLAIN.get(one.kind, ()) for one in features):
            raise _not_plain()
        cells = cells if names == given else cells[names]
        if all(one.kind == "number" for one in features):
            matrix = np.require(cells.to_numpy(order="c"), np.float64, "W")
            if not np.isnan(matrix).any():
                return matrix
        if cells.height * cells.width > MOST_RECORD_CELLS:
            raise _not_plain()
        return cells.to_dicts()


def _not_plain() -> InvalidInputError:
    return InvalidInputError("This is not a plain batch of the dataset's features.")
