"""What evaluate, test, tune and audit take and give."""

from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, Field

from vizinho.models.options import ResponseModel, Strict
from vizinho.vocabulary import Aggregator, Label, RowId, Split, Weighting

# The media type in which a tuning reports its progress.
JSON_LINES = "application/x-ndjson"


def _left_out_when_absent() -> Any:
    return Field(None, exclude_if=lambda value: value is None)


class Measures(ResponseModel):
    """How good some predictions are. The other task's fields are left out."""

    accuracy: float | None = _left_out_when_absent()
    """The share of rows predicted rightly."""
    balanced_accuracy: float | None = _left_out_when_absent()
    """The mean over classes of each one's accuracy."""
    macro_f1: float | None = _left_out_when_absent()
    """The mean over classes of each one's F1."""
    log_loss: float | None = _left_out_when_absent()
    """The mean of -ln(the true class's probability), which is first raised to 2.2e-16."""
    auc: float | None = _left_out_when_absent()
    """Of two classes: the chance that a positive row gets a higher probability than another."""
    average_precision: float | None = _left_out_when_absent()
    """Of two classes: the precision, averaged over every recall."""
    rmse: float | None = _left_out_when_absent()
    """The root of the mean squared error."""
    mae: float | None = _left_out_when_absent()
    """The mean absolute error."""
    r2: float | None = _left_out_when_absent()
    """The share of the target's variance that is explained."""


class Setting(ResponseModel):
    """One way to turn neighbours into a prediction."""

    k: int
    """How many neighbours vote."""
    weights: Weighting
    """How a neighbour's weight falls with distance."""
    aggregator: Aggregator | None = _left_out_when_absent()
    """Regression only."""


class Threshold(ResponseModel):
    """What comes of predicting the positive class whenever its probability reaches a value."""

    threshold: float
    precision: float
    """The share of those predictions that are right."""
    recall: float
    """The share of the positive rows that they catch."""


class Score(Measures, Setting):
    """How well one setting predicts rows that are left out."""

    thresholds: list[Threshold] | None = _left_out_when_absent()
    """Of two classes. Among evaluate's results, only the best and the present have them."""


class Baseline(Measures):
    """How well one does with no features: by the commonest class, or by the mean."""

    prediction: Label
    """The constant that all the stored rows give."""


class Confusion(ResponseModel):
    """Which classes are taken for which."""

    labels: list[Label]
    """The classes, in the order of the matrix's rows and columns."""
    matrix: list[list[int]]
    """`matrix[i][j]` counts the rows of class `labels[i]` that were predicted as `labels[j]`."""


class EvaluateRequest(Strict):
    """The settings to score: every combination of these."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"k_max": 20}]})

    k_max: int = Field(50, ge=1, le=1000, strict=True)
    """Every k from 1 to this is scored, as far as the rows allow."""
    weights: list[Weighting] | None = Field(None, min_length=1, max_length=8)
    """By default, all but `exponential` and `kriging`, and the dataset's own setting."""
    aggregators: list[Aggregator] | None = Field(None, min_length=1, max_length=3)
    """Regression only. By default `mean` and `median`, and on a small table `linear`."""


class ForwardCheck(ResponseModel):
    """The best setting on the latest rows by some date, where it does clearly worse in order."""

    column: str
    rows: int
    score: Score
    """From earlier rows alone."""
    unordered: Score
    """The same rows as `results` has them, from earlier and later rows alike."""


class Evaluation(ResponseModel):
    """Scores of stored rows, each predicted from the rows that may judge it."""

    results: list[Score]
    """One entry for each k, weighting and aggregator."""
    best: Score
    ranked_by: Literal["rmse", "accuracy", "balanced_accuracy"]
    """The figure that chose `best`. Accuracy is balanced under `class_weight`."""
    present: Score | None = _left_out_when_absent()
    """The entry for the dataset's own setting, unless the request rules that out."""
    baseline: Baseline
    confusion: Confusion | None = _left_out_when_absent()
    """For the best setting; classification only."""
    positive: Label | None = _left_out_when_absent()
    """Of two classes, the one that `average_precision` and `thresholds` are about."""
    thresholds: list[Threshold] | None = _left_out_when_absent()
    """For the best setting; two classes only."""
    split: Split = "rows"
    """A row was predicted from all other `rows`, from those of another `group`, or by `time`."""
    forward: ForwardCheck | None = _left_out_when_absent()
    evaluated_rows: int
    """How many rows were predicted: all, or a seeded sample of a large dataset."""
    notes: list[str]
    """What flatters the scores or limits them."""
    targets: "dict[str, Evaluation] | None" = _left_out_when_absent()
    """With several targets, each one's. The rest is the first one's."""


class FileScore(ResponseModel):
    """How well a labelled file's rows are predicted."""

    rows: int
    """How many were scored: those that have a target and a prediction."""
    score: Score
    baseline: Baseline
    confusion: Confusion | None = _left_out_when_absent()
    positive: Label | None = _left_out_when_absent()
    """Of two classes, the one that `average_precision` and `thresholds` are about."""
    thresholds: list[Threshold] | None = _left_out_when_absent()
    covered: float | None = _left_out_when_absent()
    """With `coverage`: the share of the rows whose interval or set holds their target."""
    unanswered: int
    """How many rows have a target and a null prediction."""
    notes: list[str]
    targets: "dict[str, FileScore] | None" = _left_out_when_absent()
    """With several targets, each one's. The rest is the first one's."""


class TuneRequest(Strict):
    """How long tuning may take."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"seconds": 5}]})

    seconds: float = Field(30, gt=0, le=3600, strict=True)
    """The time budget. A small table needs far less, and is answered sooner."""


class TargetScores(ResponseModel):
    """One target's scores, on rows that the tuning did not learn from."""

    before: Score
    """Under the earlier settings."""
    after: Score
    """Under those that are in force now, on the same rows."""


class Progress(ResponseModel):
    """How far a tuning, or the embedding of a write's texts, has come."""

    fraction: float
    """From 0 to 1. It never falls during one tuning, or one embedding."""
    stage: str
    """What is being done, in words."""


class AuditRequest(Strict):
    """How many doubtful rows to list."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"limit": 10}]})

    limit: int = Field(100, ge=1, le=100_000, strict=True)
    """The most rows to list."""
    k: int | None = Field(None, ge=1, le=1000, strict=True)
    """How many neighbours judge a row; by default 30, or the root of the row count if less."""


class Suspect(ResponseModel):
    """A row whose neighbours disagree with its target."""

    id: RowId
    """The row's id."""
    target: Label
    """What the row says."""
    suggested: Label
    """What its neighbours say."""
    disagreement: float
    """From 0 to 1: how strongly they disagree with the row while agreeing with each other."""


class Audit(ResponseModel):
    """The rows whose targets most deserve a second look."""

    rows: list[Suspect]
    """The most doubtful first. A row is never listed if its neighbours suggest its own target."""
    audited_rows: int
    """How many rows were checked."""
    notes: list[str]
    """What limits the audit."""
    targets: "dict[str, Audit] | None" = _left_out_when_absent()
    """With several targets, each one's. The rest is the first one's."""


OfOneTarget = TypeVar("OfOneTarget", Evaluation, FileScore, Audit)


def by_target(answers: dict[str, OfOneTarget]) -> OfOneTarget:
    """Return the first target's answer, with every target's beside it if there are several."""
    first, *others = answers.values()
    return first.model_copy(update={"targets": answers}) if others else first
