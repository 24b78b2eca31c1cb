"""Predictions for a whole file, a batch at a time."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate, chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from vizinho.cancellation import stop_if_abandoned
from vizinho.encoding.gaps import gap_notes, lacking_in_rows
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.formats import LINE, Source, open_table, write_npy, write_table
from vizinho.models.options import FileOptions
from vizinho.models.predictions import ScoreOptions
from vizinho.query.answer import Answer
from vizinho.query.json_body import render_json
from vizinho.query.outputs import Array, labels_as_floats
from vizinho.query.plan import Plan
from vizinho.search import first_unmeasurable
from vizinho.tables import read_features

# With a larger k a pass to count the rows costs little beside the search, and refuses early.
COUNTED_FIRST_K = 32

Answered = Iterator[tuple[pl.DataFrame, Answer]]
"""Each answer, after its rows as they came."""


class ScoredFile(NamedTuple):
    media_type: str
    rows: int
    notes: list[str]


def score(
    plan: Plan, file: Path, options: ScoreOptions, out: Path, only_if_quick: bool
) -> ScoredFile:
    """Write the answer for a file of instances to `out`."""
    with open_instances(plan, file, options, only_if_quick) as source, out.open("wb") as sink:
        sizes = []

        def with_cells() -> Answered:
            for cells, _, answer in answer_rows(plan, source, options, only_if_quick):
                sizes.append(answer.size)
                yield cells[:, :-1], answer

        sink.writelines(rendered(plan, source, options, with_cells()))
        return ScoredFile(media_type(source, options), sum(sizes), source.notes)


def rendered(
    plan: Plan, source: Source, options: ScoreOptions, answered: Answered
) -> Iterable[bytes]:
    """Return the pieces of a scored file."""
    answers = (answer for _, answer in answered)
    if options.answer == "json":
        return [render_json(plan, answers, source.notes)]
    if unfit := [output.option for output in plan.outputs if not output.fits_a_table]:
        raise InvalidInputError(
            f"`{unfit[0]}` does not fit in a table. Add `answer=json` for them."
        )
    if source.dialect.format == "npy":
        _check_npy(plan)
        return write_npy(np.concatenate([_matrix(plan, one) for one in answers]), source.dialect)
    frames = _frames(plan, answered, with_rows=options.answer == "rows")
    first = next(frames)  # Its cells show which decimal mark the dialect has.
    return write_table(chain([first], frames), source.dialect)


def media_type(source: Source, options: ScoreOptions) -> str:
    return "application/json" if options.answer == "json" else source.dialect.media_type


def open_instances(
    plan: Plan, file: Path, options: FileOptions, only_if_quick: bool, also: Sequence[str] = ()
) -> AbstractContextManager[Source]:
    table, budget = plan.snapshot.table, plan.limits.max_unpacked_bytes(only_if_quick)
    numbers = [one.name for one in table.features if one.kind in ("number", "date")]
    numbers += [name for name in also if table.by_name[name].dtype.is_numeric()]
    return open_table(
        file, options, memory_budget=budget, expected=table.names, scored_numbers=numbers
    )


def _check_all_rows(plan: Plan, source: Source, options: FileOptions, only_if_quick: bool) -> None:
    for rows in accumulate(map(len, source.batches())):
        stop_if_abandoned()
        check_rows(plan, rows, options, only_if_quick)


def check_rows(plan: Plan, rows: int, options: FileOptions, only_if_quick: bool) -> None:
    k, limit = plan.voting.k, plan.limits.max_file_neighbors
    if isinstance(options, ScoreOptions) and options.answer == "json":
        plan.check_size(rows)
    elif rows * k > limit:
        raise InvalidInputError(
            f"{rows:,} rows or more × k of {k:,} is past the limit of {limit:,} "
            "(`max_file_neighbors`). Lower k, or split the file."
        )
    if only_if_quick:
        plan.check_quick(rows)


def answer_rows(
    plan: Plan, source: Source, options: FileOptions, only_if_quick: bool, also: Sequence[str] = ()
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame, Answer]]:
    """Yield answers, each after its rows: as they came, and typed with the columns in `also`."""
    if plan.voting.k > COUNTED_FIRST_K:
        _check_all_rows(plan, source, options, only_if_quick)
    table, encoder, model = plan.snapshot.table, plan.snapshot.encoder, plan.snapshot.model
    categories, with_gaps, rows = [], set[str](), 0
    also = [*dict.fromkeys([*plan.filter.columns, *also])]
    batches = read_features(source, table, options, max_number=plan.limits.max_number, also=also)
    for cells, features in batches:
        check_rows(plan, rows := rows + len(features), options, only_if_quick)
        categories.append({name: _distinct(features[name]) for name in encoder.categories})
        with_gaps.update(column.name for column in lacking_in_rows(table, features))
        done = 0
        embedded = plan.snapshot.embedder.with_vectors(table, features)
        for piece, vectors in chain.from_iterable(map(model.vectors, embedded)):
            if fault := first_unmeasurable(vectors, plan.snapshot.metric):
                row, reason = fault
                where = f"{source.unit.title()} {piece[LINE][row]}"
                raise InvalidInputError(f"{where} cannot be used: {reason}")
            for answer in plan.answers(plan.request(vectors, plan.filter.own_values_of(piece))):
                size = answer.size
                yield cells.slice(done, size), features.slice(done, size), answer
                done += size
    if not rows:
        raise InvalidInputError("The file has no rows to predict for.")
    source.notes += encoder.category_notes(categories)
    lacking = (column for column in table.features if column.name in with_gaps)
    source.notes += gap_notes(lacking, plan.snapshot.manifest.missing) + plan.notes()


def _distinct(cells: pl.Series) -> pl.Series:
    return cells.alias("").unique(maintain_order=True)


def _frames(plan: Plan, answered: Answered, *, with_rows: bool) -> Iterator[pl.DataFrame]:
    """Yield the rows to send back. Only label sets can far outgrow the file that was sent."""
    nbytes, limit = 0, plan.limits.max_upload_bytes
    arrays = [(array, plan.dtype_of(array)) for array in plan.file_arrays]
    for cells, answer in answered:
        added = _columns(arrays, cells.columns if with_rows else [], answer)
        nbytes += sum(int(column.estimated_size()) for column in added if column.dtype == pl.List)
        if nbytes > limit:
            raise TooLargeError(
                f"The label sets would take over {limit:,} bytes (`max_upload_bytes`). Lower "
                "`coverage`, or split the file."
            )
        yield cells.hstack(added) if with_rows else pl.DataFrame(added)


def _columns(
    arrays: list[tuple[Array, pl.DataType]], taken: list[str], answer: Answer
) -> list[pl.Series]:
    columns, names = [], set(taken)
    for array, dtype in arrays:
        values = array.values(answer)
        parts = zip(array.parts, values.T, strict=True) if array.parts else [(array.name, values)]
        for name, part in parts:
            names.add(free := _free_name(name, names))
            columns.append(pl.Series(free, part, dtype, nan_to_null=True))
    return columns


def _check_npy(plan: Plan) -> None:
    if asked := [output.option for output in plan.outputs if output.option]:
        raise InvalidInputError(
            f"A .npy answer holds only the predictions. For `{asked[0]}`, add `answer=json` or "
            "send Arrow."
        )
    if len(plan.votes) > 1 and any(one.column.dtype == pl.String for one, _ in plan.votes):
        raise InvalidInputError(
            "A .npy answer for several targets is one matrix, which cannot hold text. Add "
            "`answer=json` or send Arrow."
        )


def _matrix(plan: Plan, answer: Answer) -> np.ndarray:
    """Return a .npy answer. A null is NaN, or among texts the empty one."""
    arrays = [output.arrays[0] for output in plan.outputs if output.field == "predictions"]
    values, holds = [array.values(answer) for array in arrays], plan.dtype_of(arrays[0]).to_python()
    if holds is str:
        return np.array([label or "" for label in values[0]], str)
    if len(arrays) == 1 and not plan.may_be_null:
        return np.asarray(values[0], holds)
    floats = [labels_as_floats(one) if isinstance(one, list) else one for one in values]
    return np.column_stack(floats) if floats[1:] else np.asarray(floats[0])


def _free_name(name: str, taken: Container[str]) -> str:
    """Return `name`, numbered if the file has such a column, so that none is overwritten."""
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(free for free in numbered if free not in taken)
