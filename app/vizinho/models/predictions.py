"""Predictions: what is asked and what is answered."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, Json, WithJsonSchema

from vizinho.models.datasets import DatasetName
from vizinho.models.options import FileOptions, FlagOrColumns, ResponseModel, Strict
from vizinho.vocabulary import Aggregator, Label, RowId, Task, Weighting

NOTES_HEADER = "Vizinho-Notes"
"""On a scored file: its notes, as a JSON array in ASCII."""

# Only the dataset knows what its instances hold, so its encoder checks them, in one pass.
Instance = Annotated[
    Any, WithJsonSchema({"anyOf": [{"type": "object"}, {"type": "array", "items": {}}]})
]

EXAMPLE: dict[str, Any] = {
    "dataset": "houses",
    "instances": [{"area": 80, "bedrooms": 2, "district": "Pinheiros"}],
    "k": 3,
    "weights": "distance",
    "aggregator": "median",
}


class PredictOptions(Strict):
    """How to predict. `k`, `weights` and `aggregator` default to the dataset's settings."""

    k: int | None = Field(None, ge=1)
    """How many neighbours vote."""
    weights: Weighting | None = None
    """How a neighbour's weight falls with distance."""
    aggregator: Aggregator | None = None
    """For regression: the weighted mean, the weighted median, or a ridge fit."""
    task: Task | None = None
    """Treat a numeric target the other way for this request."""
    probabilities: bool = True
    """For classification, add each class's share of the weight."""
    neighbors: bool | list[str] = False
    """Add who voted, nearest first. Given columns, each has a `row` with those."""
    coverage: float | None = Field(None, gt=0, lt=1)
    """Add intervals or label sets that hold the truth about this often."""
    novelty: bool = False
    """Add how unlike the stored rows each instance is, from 0 to 1."""
    where: dict[str, Any] | None = None
    """Only matching rows vote. By column: a value, or `ne`, `in`, `gt`, `gte`, `lt` and `lte`."""


class PredictRequest(PredictOptions):
    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [EXAMPLE]})

    dataset: DatasetName
    instances: list[Instance] = Field(min_length=1)
    """Each an object keyed by column, or an array of the feature columns in order."""


class ScoreOptions(PredictOptions, FileOptions):
    """How to read a file of instances, and how to predict for them."""

    probabilities: bool = False
    """For classification, add the predicted class's share of the weight."""
    neighbors: FlagOrColumns = False
    """As for `/predict`; it needs `answer=json`."""
    where: Json[dict[str, Any]] | None = None
    """As for `/predict`, written as JSON."""
    answer: Literal["rows", "predictions", "json"] = "rows"
    """The file's rows with predictions, only the new columns, or the body that `/predict` gives."""


class Neighbor(ResponseModel):
    id: RowId | None
    """Null for the predict key, if the ids are a column that is not public."""
    distance: float
    weight: float
    target: Label
    row: dict[str, Any] | None = None


class PredictResponse(ResponseModel):
    """Each list has one entry for each instance."""

    dataset: str
    version: int
    task: Task
    k: int
    weights: Weighting
    aggregator: Aggregator | None = None
    predictions: list[Label]
    probabilities: list[dict[str, float]] | None = None
    neighbors: list[list[Neighbor]] | None = None
    intervals: list[tuple[float, float]] | None = None
    sets: list[list[Label]] | None = None
    novelty: list[float] | None = None
    notes: list[str] = []
