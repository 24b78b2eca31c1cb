"""Each answer as lines for a person to read."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

from pydantic import BaseModel

from vizinho.cli.tables import Measure, table, written
from vizinho.models.datasets import (
    ColumnDescription,
    DatasetList,
    Description,
    RowsChanged,
    TuneResult,
)
from vizinho.models.learning import Audit, Evaluation, Measures
from vizinho.models.predictions import PredictResponse

SCORES_SHOWN = 10
VALUES_SHOWN = 6

Lines = Iterator[str]


@singledispatch
def report(answer: BaseModel) -> Lines:
    """Yield the lines that tell of an answer."""
    raise TypeError(answer)


@report.register
def _datasets(answer: DatasetList) -> Lines:
    shown = ("name", "rows", "task", "target", "tuned", "version", "error")
    rows = [{name: getattr(one, name, None) for name in shown} for one in answer.datasets]
    yield from table(rows) or ["There are no datasets. Add one with `vizinho upload`."]


@report.register
def _description(answer: Description) -> Lines:
    yield (
        f"{answer.name}: {answer.task} of {answer.target}, from {answer.rows:,} rows "
        f"(version {answer.version}{', tuned' if answer.tuned else ''})"
    )
    roles = {"id": answer.id, "row_weight": answer.row_weight}
    yield _pairs(answer.settings.model_dump() | roles)
    yield ""
    yield from table([_column(column) for column in answer.columns])


@report.register
def _change(answer: RowsChanged) -> Lines:
    yield (
        f"{answer.name}: {answer.added:,} added, {answer.replaced:,} replaced, "
        f"{answer.deleted:,} deleted; now {answer.rows:,} rows (version {answer.version})"
    )


@report.register
def _predictions(answer: PredictResponse) -> Lines:
    is_number = answer.task == "regression"
    columns: dict[str, list[Any]] = {
        "prediction": [Measure(one) if is_number else one for one in answer.predictions],
        "probabilities": [
            [f"{label} {share:.1%}" for label, share in sorted(shares.items(), key=_largest_first)]
            for shares in answer.probabilities or []
        ],
        "low": [Measure(low) for low, _ in answer.intervals or []],
        "high": [Measure(high) for _, high in answer.intervals or []],
        "set": answer.sets or [],
        "novelty": [*map(Measure, answer.novelty or [])],
    }
    given = {name: values for name, values in columns.items() if values}
    rows = zip(*given.values(), strict=True)
    yield from table([dict(zip(given, row, strict=True)) for row in rows])
    for at, voters in enumerate(answer.neighbors or []):
        yield from ("", f"Neighbours of instance {at}")
        yield from table([_measured(voter, "distance", "weight") for voter in voters])


@report.register
def _evaluation(answer: Evaluation) -> Lines:
    others = [score for score in answer.results if score != answer.best]
    others.sort(key=lambda score: score.rmse or -(score.accuracy or 0))
    scores = [answer.best, *others[: SCORES_SHOWN - 1]]
    yield (
        f"The best {len(scores)} of {len(answer.results):,} settings, "
        f"by leave-one-out on {answer.evaluated_rows:,} rows"
    )
    yield ""
    yield from table([_scored(score) for score in scores])
    yield from ("", f"Baseline: {_pairs(_scored(answer.baseline))}")


@report.register
def _tuning(answer: TuneResult) -> Lines:
    scores = {"before": answer.before, "after": answer.after}
    yield from table([{"": when, **_scored(score)} for when, score in scores.items()])
    yield from ("", f"Stored as version {answer.version}: {_pairs(answer.settings.model_dump())}")
    if shares := sorted(answer.importance.items(), key=_largest_first):
        yield ""
        yield from table([{"column": name, "importance": Measure(share)} for name, share in shares])


@report.register
def _audit(answer: Audit) -> Lines:
    rows = [_measured(row, "disagreement") for row in answer.rows]
    yield from table(rows) or [f"None of the {answer.audited_rows:,} rows looks wrong."]


def _column(column: ColumnDescription) -> dict[str, Any]:
    values = column.values or []
    more = len(values) - VALUES_SHOWN
    listed = values[:VALUES_SHOWN] + [f"and {more} more"] * (more > 0)
    return {
        "column": column.name,
        "kind": column.kind,
        "missing": column.missing,
        "importance": _measured(column, "importance")["importance"],
        "details": column.reason or (f"{column.size} numbers" if column.size else listed or None),
    }


def _scored(score: Measures) -> dict[str, Any]:
    return _measured(score, *Measures.model_fields)


def _measured(model: BaseModel, *measures: str) -> dict[str, Any]:
    return {
        name: Measure(value) if name in measures and value is not None else value
        for name, value in model
    }


def _pairs(fields: dict[str, Any]) -> str:
    return ", ".join(f"{name} {written(one)}" for name, one in fields.items() if one is not None)


def _largest_first(pair: tuple[str, float]) -> float:
    return -pair[1]
