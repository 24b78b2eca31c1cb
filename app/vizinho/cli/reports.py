"""Each answer as lines for a person to read."""

from collections import Counter
from collections.abc import Iterator
from functools import singledispatch
from operator import attrgetter
from typing import Any

from pydantic import BaseModel

from vizinho.cli.terminal import Rounded, tabulate, written
from vizinho.client.batches import per_instance
from vizinho.models.datasets import (
    ColumnDescription,
    DatasetList,
    Description,
    RowsChanged,
    TuneResult,
)
from vizinho.models.learning import Audit, Evaluation, FileScore, Measures, Score
from vizinho.models.predictions import Neighbor, NeighborsResponse, PredictResponse

SCORES_SHOWN = 10
VALUES_SHOWN = 6
SPLITS = {"rows": "leave-one-out", "group": "leaving a group out", "time": "walking forward"}

Lines = Iterator[str]


def whole_report(answer: BaseModel) -> Lines:
    """Report with the notes, and for scores each target in turn."""
    if isinstance(answer, Evaluation | FileScore | Audit) and answer.targets:
        for place, (name, own) in enumerate(answer.targets.items()):
            yield from (*[""] * bool(place), f"Target {name}", *whole_report(own))
    else:
        notes = [f"Note: {note}" for note in getattr(answer, "notes", [])]
        yield from (*report(answer), *[""] * bool(notes), *notes)


@singledispatch
def report(answer: BaseModel) -> Lines:
    raise TypeError(answer)


@report.register
def _datasets(answer: DatasetList) -> Lines:
    shown = ("name", "rows", "task", "target", "tuned", "version", "error")
    rows = [{name: getattr(one, name, None) for name in shown} for one in answer.datasets]
    yield from tabulate(rows) or ["There are no datasets. Add one with `vizinho upload`."]


@report.register
def _description(answer: Description) -> Lines:
    several = ", ".join(f"{one.task} of {name}" for name, one in (answer.targets or {}).items())
    tasks = several or (f"{answer.task} of {answer.target}" if answer.target else "no target")
    yield (
        f"{answer.name}: {tasks}, from {answer.rows:,} rows "
        f"(version {answer.version}{', tuned' if answer.tuned else ''})"
    )
    roles = answer.model_dump(include={"id", "row_weight", "group", "time"})
    options = {option: names or None for option, names in answer.options}
    yield _pairs(answer.settings.model_dump() | roles | options)
    yield ""
    yield from tabulate([_column(column) for column in answer.columns])


@report.register
def _change(answer: RowsChanged) -> Lines:
    yield (
        f"{answer.name}: {answer.added:,} added, {answer.replaced:,} replaced, "
        f"{answer.deleted:,} deleted; now {answer.rows:,} rows (version {answer.version})"
    )


@report.register
def _predictions(answer: PredictResponse) -> Lines:
    rows: list[dict[str, Any]] = [{} for _ in answer.predictions]
    _, *further = (answer.targets or {"": answer}).items()
    for prefix, outputs in [("", answer), *((f"{name}_", one) for name, one in further)]:
        is_number = answer.task == "regression" and outputs.probabilities is None
        for name, values in per_instance(outputs).items():
            for row, value in zip(rows, values, strict=True):
                cells = _output_cells(name, value, is_number)
                row |= {prefix + key: cell for key, cell in cells.items()}
    yield from tabulate(rows)
    if answer.neighbors:
        yield from ("", *_neighbour_tables(answer.neighbors))


@report.register
def _neighbours(answer: NeighborsResponse) -> Lines:
    yield from _neighbour_tables(answer.neighbors)


def _neighbour_tables(lists: list[list[Neighbor]]) -> Lines:
    for at, found in enumerate(lists):
        yield from (*[""] * bool(at), f"Neighbours of instance {at}")
        yield from tabulate([_neighbour(one) for one in found]) or ["There are none."]


@report.register
def _evaluation(answer: Evaluation) -> Lines:
    others = [score for score in answer.results if score != answer.best]
    others.sort(key=attrgetter(answer.ranked_by), reverse=answer.ranked_by != "rmse")
    scores = [answer.best, *others[: SCORES_SHOWN - 1]]
    yield (
        f"The best {len(scores)} of {len(answer.results):,} settings, "
        f"by {SPLITS[answer.split]} on {answer.evaluated_rows:,} rows"
    )
    yield ""
    yield from tabulate([_scored(score) for score in scores])
    yield ""
    if answer.present:
        yield f"Present: {_pairs(_scored(answer.present))}"
    yield f"Baseline: {_pairs(_scored(answer.baseline))}"
    yield from _thresholds(answer.present or answer.best, answer.positive)


@report.register
def _file_score(answer: FileScore) -> Lines:
    covered = "" if answer.covered is None else f", of which {answer.covered:.1%} were covered"
    yield from (f"Scored on {answer.rows:,} rows{covered}", "")
    yield from tabulate([_scored(answer.score)])
    yield from ("", f"Baseline: {_pairs(_scored(answer.baseline))}")
    if answer.confusion and answer.positive is not None:
        labels, matrix = list(map(written, answer.confusion.labels)), answer.confusion.matrix
        headings = ["truth", *(f"predicted {label}" for label in labels)]
        rows = ([label, *row] for label, row in zip(labels, matrix, strict=True))
        yield from ("", *tabulate([dict(zip(headings, row, strict=True)) for row in rows]))
    yield from _thresholds(answer.score, answer.positive)


def _thresholds(score: Score, positive: Any) -> Lines:
    if score.thresholds:
        setting = f"k {score.k} and weights {score.weights}"
        yield from ("", f"Predicting {written(positive)} from each probability, with {setting}:")
        # A threshold is shown whole: rounded up, it would leave out the rows that lie on it.
        yield from tabulate([_rounded(row, "precision", "recall") for row in score.thresholds])


@report.register
def _tuning(answer: TuneResult) -> Lines:
    for target, one in (answer.targets or {"": answer}).items():
        scores = {"before": one.before, "after": one.after}
        yield from tabulate([{target: when, **_scored(score)} for when, score in scores.items()])
        yield ""
    what = "Stored as" if answer.stored else "Still"
    yield f"{what} version {answer.version}: {_pairs(answer.settings.model_dump())}"
    if ranked := Counter(answer.importance).most_common():
        rows = [{"column": name, "importance": Rounded(share)} for name, share in ranked]
        yield from ("", *tabulate(rows))


@report.register
def _audit(answer: Audit) -> Lines:
    rows = [_rounded(row, "disagreement") for row in answer.rows]
    yield from tabulate(rows) or [f"None of the {answer.audited_rows:,} rows looks wrong."]


def _output_cells(name: str, value: Any, is_number: bool) -> dict[str, Any]:
    """Return the cells for one instance's output. A plain output is a column of its own name."""
    match name:
        case "predictions":
            return {
                "prediction": "(none)" if value is None else _measure(value) if is_number else value
            }
        case "probabilities":
            return {name: [f"{label} {share:.1%}" for label, share in Counter(value).most_common()]}
        case "intervals":
            return dict(zip(("low", "high"), map(_measure, value or (None, None)), strict=True))
        case "sets":
            return {"set": value}
        case "neighbors":
            return {}
    return {name: _measure(value)}


def _measure(value: Any) -> Any:
    return Rounded(value) if isinstance(value, float) else value


def _neighbour(voter: Neighbor) -> dict[str, Any]:
    cells = _rounded(voter, "distance", "weight") | {"row": None}
    # A stored column may be called `id` or `weight` too.
    return cells | {f"row.{name}": cell for name, cell in (voter.row or {}).items()}


def _column(column: ColumnDescription) -> dict[str, Any]:
    values = column.values or []
    more = len(values) - VALUES_SHOWN
    listed = values[:VALUES_SHOWN] + [f"and {more} more"] * (more > 0)
    size, unit = column.size and f"{column.size} numbers", column.unit and f"in {column.unit}"
    meaning = column.embedding_model and f"by meaning: {column.embedding_model}"
    return {
        "column": column.name,
        "kind": column.kind,
        "missing": column.missing,
        "importance": _rounded(column, "importance")["importance"],
        "details": column.reason or size or unit or meaning or listed or None,
    }


def _scored(score: Measures) -> dict[str, Any]:
    return _rounded(score, *Measures.model_fields) | {"thresholds": None}


def _rounded(model: BaseModel, *measures: str) -> dict[str, Any]:
    return {
        name: Rounded(value) if name in measures and value is not None else value
        for name, value in model
    }


def _pairs(fields: dict[str, Any]) -> str:
    return ", ".join(f"{name} {written(one)}" for name, one in fields.items() if one is not None)
