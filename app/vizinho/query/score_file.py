"""Predictions for a whole file, a batch at a time."""

from collections.abc import Iterator
from itertools import accumulate, chain, count
from pathlib import Path
from typing import NamedTuple

import polars as pl

from vizinho.cancellation import stop_if_abandoned
from vizinho.errors import InvalidInputError, TooLargeError
from vizinho.formats import LINE, Source, open_table, write_table
from vizinho.models.predictions import ScoreOptions
from vizinho.query.json_body import render_json
from vizinho.query.outputs import Answer
from vizinho.query.plan import Plan
from vizinho.search import first_unmeasurable
from vizinho.tables import read_features

# With a larger k a pass to count the rows costs little beside the search, and refuses early.
COUNTED_FIRST_K = 32


class ScoredFile(NamedTuple):
    media_type: str
    rows: int
    notes: list[str]


def score(
    plan: Plan, file: Path, options: ScoreOptions, out: Path, only_if_quick: bool
) -> ScoredFile:
    """Write the answer for a file of instances to `out`."""
    in_table = [] if options.answer == "json" else plan.outputs
    if unfit := [output.option for output in in_table if not output.fits_a_table]:
        raise InvalidInputError(
            f"`{unfit[0]}` does not fit in a table. Add `answer=json` for them."
        )
    budget = plan.limits.max_unpacked_bytes(only_if_quick)
    expected = plan.snapshot.table.names
    numbers = [one.name for one in plan.snapshot.table.features if one.kind in ("number", "date")]
    with open_table(
        file, options, memory_budget=budget, expected=expected, scored_numbers=numbers
    ) as source:
        if len(in_table) > 1 and source.dialect.format == "npy":
            raise InvalidInputError(
                f"A .npy answer holds only the predictions. For `{in_table[1].option}`, add "
                "`answer=json` or send Arrow."
            )
        if plan.voting.k > COUNTED_FIRST_K:
            _check_all_rows(plan, source, options, only_if_quick)
        answered = _answered(plan, source, options, only_if_quick)
        if options.answer == "json":
            answers = (answer for _, answer in answered)
            out.write_bytes(render_json(plan, answers, source.notes))
            return ScoredFile("application/json", plan.answered, source.notes)
        frames = _frames(plan, answered)
        first = next(frames)  # Its cells show which decimal mark the dialect has.
        with out.open("wb") as sink:
            sink.writelines(write_table(chain([first], frames), source.dialect))
        return ScoredFile(source.dialect.media_type, plan.answered, source.notes)


def _check_all_rows(plan: Plan, source: Source, options: ScoreOptions, only_if_quick: bool) -> None:
    for rows in accumulate(map(len, source.batches())):
        stop_if_abandoned()
        _check_rows(plan, rows, options, only_if_quick)


def _check_rows(plan: Plan, rows: int, options: ScoreOptions, only_if_quick: bool) -> None:
    k, limit = plan.voting.k, plan.limits.max_file_neighbors
    if options.answer == "json":
        plan.check_size(rows)
    elif rows * k > limit:
        raise InvalidInputError(
            f"{rows:,} rows or more × k of {k:,} is past the limit of {limit:,} "
            "(`max_file_neighbors`). Lower k, or split the file."
        )
    if only_if_quick:
        plan.check_quick(rows)


def _answered(
    plan: Plan, source: Source, options: ScoreOptions, only_if_quick: bool
) -> Iterator[tuple[pl.DataFrame, Answer]]:
    """Yield answers, each with the cells to send back beside it."""
    table, encoder, model = plan.snapshot.table, plan.snapshot.encoder, plan.snapshot.model
    echoed = options.answer == "rows"
    categories = []
    for cells, features in read_features(source, table, options, max_number=plan.limits.max_number):
        _check_rows(plan, plan.answered + len(features), options, only_if_quick)
        categories.append({name: _distinct(features[name]) for name in encoder.categories})
        done = 0
        embedded = plan.snapshot.embedder.with_vectors(table, features)
        for piece, vectors in chain.from_iterable(map(model.vectors, embedded)):
            if fault := first_unmeasurable(vectors, plan.snapshot.metric):
                row, reason = fault
                where = f"{source.unit.title()} {piece[LINE][row]}"
                raise InvalidInputError(f"{where} cannot be used: {reason}")
            for answer in plan.answers(vectors):
                size = len(answer.outcome.predictions)
                yield cells.slice(done, size)[:, :-1] if echoed else pl.DataFrame(), answer
                done += size
    if not plan.answered:
        raise InvalidInputError("The file has no rows to predict for.")
    source.notes += encoder.category_notes(categories)


def _distinct(cells: pl.Series) -> pl.Series:
    return cells.alias("").unique(maintain_order=True)


def _frames(plan: Plan, answered: Iterator[tuple[pl.DataFrame, Answer]]) -> Iterator[pl.DataFrame]:
    """Yield the rows to send back. Only label sets can far outgrow the file that was sent."""
    nbytes, limit = 0, plan.limits.max_upload_bytes
    for cells, answer in answered:
        frame = _with_columns(plan, cells, answer)
        added = frame.get_columns()[cells.width :]
        nbytes += sum(int(column.estimated_size()) for column in added if column.dtype == pl.List)
        if nbytes > limit:
            raise TooLargeError(
                f"The label sets would take over {limit:,} bytes (`max_upload_bytes`). Lower "
                "`coverage`, or split the file."
            )
        yield frame


def _with_columns(plan: Plan, cells: pl.DataFrame, answer: Answer) -> pl.DataFrame:
    label = plan.snapshot.model.target.dtype
    dtypes = {"label": label, "labels": pl.List(label)}
    added = []
    for array in plan.arrays.values():
        values = array.values(answer)
        parts = zip(array.parts, values.T, strict=True) if array.parts else [(array.name, values)]
        added += [
            pl.Series(_free_name(name, cells.columns), part, dtypes.get(array.holds))
            for name, part in parts
        ]
    return pl.DataFrame([*cells, *added])


def _free_name(name: str, taken: list[str]) -> str:
    """Return `name`, numbered if the file has such a column, so that none is overwritten."""
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(free for free in numbered if free not in taken)
