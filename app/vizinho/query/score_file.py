"""Predictions for a whole file, a batch at a time."""

from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path

import polars as pl

from vizinho.catalog.snapshot import Snapshot
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source, open_table, write_table
from vizinho.models.predictions import ScoreOptions
from vizinho.query.json_body import check_size, respond
from vizinho.query.plan import Answer, Plan
from vizinho.settings import Settings
from vizinho.tables import read_features

# A few bytes of text or categories can encode to a thousand numbers.
ENCODED_CELLS = 2**22


def score(
    snapshot: Snapshot, file: Path, options: ScoreOptions, limits: Settings, out: Path
) -> tuple[str, int]:
    """Write the answer for a file of instances to `out`. Return its media type and row count."""
    question = Plan(snapshot, options)
    if options.neighbors and options.answer != "json":
        raise InvalidInputError("`neighbors` does not fit in a table. Add `answer=json` for them.")
    expected = snapshot.table.names
    with open_table(file, options, memory_budget=limits.memory_budget, expected=expected) as source:
        adds_columns = options.probabilities or options.coverage or options.novelty
        if adds_columns and source.dialect.format == "npy" and options.answer != "json":
            raise InvalidInputError(
                "A .npy answer holds only the predictions. For `probabilities`, `coverage` or "
                "`novelty`, add `answer=json` or send Arrow."
            )
        answered = _answered(question, source, options, limits)
        if options.answer == "json":
            answers = (answer for _, answer in answered)
            out.write_bytes(respond(question, answers, source.notes))
            return "application/json", question.answered
        frames = (_with_columns(question, cells, answer) for cells, answer in answered)
        first = next(frames)  # Its cells show which decimal mark the dialect has.
        with out.open("wb") as sink:
            sink.writelines(write_table(chain([first], frames), source.dialect))
        return source.dialect.media_type, question.answered


def _answered(
    question: Plan, source: Source, options: ScoreOptions, limits: Settings
) -> Iterator[tuple[pl.DataFrame, Answer]]:
    """Yield answers, each with the cells to send back beside it."""
    table, encoder = question.snapshot.table, question.snapshot.encoder
    echoed = options.answer == "rows"
    categories = []
    for cells, features in read_features(source, table, options, max_number=limits.max_number):
        if options.answer == "json":
            check_size(question, question.answered + len(features), limits)
            categories.append(pl.DataFrame([features[name] for name in encoder.categories]))
        done = 0
        for piece in features.iter_slices(max(1, ENCODED_CELLS // encoder.width)):

            def refuse(row: int, reason: str, lines: pl.Series = piece[LINE]) -> Exception:
                return InvalidInputError(
                    f"{source.unit.title()} {lines[row]} cannot be used: {reason}"
                )

            for answer in question.answers(question.place(encoder.encode(piece), refuse)):
                size = len(answer.outcome.predictions)
                yield cells.slice(done, size)[:, :-1] if echoed else pl.DataFrame(), answer
                done += size
    if not question.answered:
        raise InvalidInputError("The file has no rows to predict for.")
    source.notes += encoder.category_notes(categories)


def _with_columns(question: Plan, cells: pl.DataFrame, answer: Answer) -> pl.DataFrame:
    snapshot = question.snapshot
    dtype = pl.Float64 if question.is_regression else snapshot.space.target_dtype
    added = {}
    if answer.outcome.shares is not None and question.options.probabilities:
        added["probability"] = pl.Series(answer.outcome.shares.max(axis=1))
    if answer.intervals is not None:
        added |= {
            "low": pl.Series(answer.intervals[:, 0]),
            "high": pl.Series(answer.intervals[:, 1]),
        }
    if answer.sets is not None:
        sets = [snapshot.labels(classes) for classes in answer.sets]
        added["set"] = pl.Series(sets, dtype=pl.List(dtype))
    if answer.novelty is not None:
        added["novelty"] = pl.Series(answer.novelty)
    added = {"prediction": pl.Series(question.predictions(answer), dtype=dtype)} | added
    named = [column.alias(_free_name(name, cells.columns)) for name, column in added.items()]
    return pl.DataFrame([*cells, *named])


def _free_name(name: str, taken: list[str]) -> str:
    """Return `name`, numbered if the file has such a column, so that none is overwritten."""
    numbered = (f"{name}_{number}" for number in count(2))
    return name if name not in taken else next(free for free in numbered if free not in taken)
