"""Predictions for a whole file, a batch at a time."""

from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source, open_table, write_table
from vizinho.models.predictions import ScoreOptions
from vizinho.query.json_body import render_json
from vizinho.query.outputs import Answer
from vizinho.query.plan import Plan
from vizinho.search import first_unmeasurable
from vizinho.settings import Settings
from vizinho.tables import read_features


class ScoredFile(NamedTuple):
    media_type: str
    rows: int
    notes: list[str]


def score(plan: Plan, file: Path, options: ScoreOptions, limits: Settings, out: Path) -> ScoredFile:
    """Write the answer for a file of instances to `out`."""
    in_table = [] if options.answer == "json" else plan.outputs
    if unfit := [output.option for output in in_table if not output.fits_a_table]:
        raise InvalidInputError(
            f"`{unfit[0]}` does not fit in a table. Add `answer=json` for them."
        )
    expected = plan.snapshot.table.names
    numbers = [one.name for one in plan.snapshot.table.features if one.kind in ("number", "date")]
    with open_table(
        file, options, memory_budget=limits.memory_budget, expected=expected, scored_numbers=numbers
    ) as source:
        if len(in_table) > 1 and source.dialect.format == "npy":
            raise InvalidInputError(
                f"A .npy answer holds only the predictions. For `{in_table[1].option}`, add "
                "`answer=json` or send Arrow."
            )
        answered = _answered(plan, source, options, limits)
        if options.answer == "json":
            answers = (answer for _, answer in answered)
            out.write_bytes(render_json(plan, answers, source.notes))
            return ScoredFile("application/json", plan.answered, source.notes)
        frames = (_with_columns(plan, cells, answer) for cells, answer in answered)
        first = next(frames)  # Its cells show which decimal mark the dialect has.
        with out.open("wb") as sink:
            sink.writelines(write_table(chain([first], frames), source.dialect))
        return ScoredFile(source.dialect.media_type, plan.answered, source.notes)


def _answered(
    plan: Plan, source: Source, options: ScoreOptions, limits: Settings
) -> Iterator[tuple[pl.DataFrame, Answer]]:
    """Yield answers, each with the cells to send back beside it."""
    table, encoder, model = plan.snapshot.table, plan.snapshot.encoder, plan.snapshot.model
    echoed = options.answer == "rows"
    categories = []
    for cells, features in read_features(source, table, options, max_number=limits.max_number):
        if options.answer == "json":
            plan.check_size(plan.answered + len(features), limits)
        categories.append({name: _distinct(features[name]) for name in encoder.categories})
        done = 0
        for piece, vectors in model.vectors(features):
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
