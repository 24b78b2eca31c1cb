"""What evaluate, tune and audit take and give."""

from typing import Any

from pydantic import ConfigDict, Field

from vizinho.models.options import ResponseModel, Strict
from vizinho.vocabulary import Aggregator, Label, RowId, Weighting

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
    """How a neighbour's say falls with distance."""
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
    """Of two classes. Among evaluate's results, only the best has them."""


class Baseline(Measures):
    """How well one does with no features: by the commonest class, or by the mean."""

    prediction: Label
    """The constant that is predicted."""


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
    """By default, all but `exponential` and `kriging`."""
    aggregators: list[Aggregator] | None = Field(None, min_length=1, max_length=3)
    """Regression only. By default `mean` and `median`, and on a small table `linear`."""


class Evaluation(ResponseModel):
    """Leave-one-out scores: each row is predicted from all the others."""

    results: list[Score]
    """One entry for each k, weighting and aggregator."""
    best: Score
    """The entry with the highest accuracy or the lowest RMSE."""
    baseline: Baseline
    confusion: Confusion | None = _left_out_when_absent()
    """For the best setting; classification only."""
    positive: Label | None = _left_out_when_absent()
    """Of two classes, the one that `average_precision` and `thresholds` are about."""
    thresholds: list[Threshold] | None = _left_out_when_absent()
    """For the best setting; two classes only."""
    evaluated_rows: int
    """How many rows were predicted: all, or a seeded sample of a large dataset."""
    notes: list[str]
    """What flatters the scores or limits them."""


class TuneRequest(Strict):
    """How long tuning may take."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"seconds": 5}]})

    seconds: float = Field(30, gt=0, le=3600, strict=True)
    """The time budget. A small table needs far less, and is answered sooner."""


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
