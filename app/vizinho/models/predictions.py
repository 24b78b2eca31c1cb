"""Predictions: what is asked and what is answered."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, Json, WithJsonSchema, model_validator

from vizinho.models.datasets import DatasetName
from vizinho.models.options import FileOptions, FlagOrColumns, ResponseModel, Strict
from vizinho.vocabulary import Aggregator, IdMeaning, Label, RowId, Task, Weighting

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


class FilterOptions(Strict):
    """How many neighbours to find, and among which stored rows."""

    k: int | None = Field(None, ge=1)
    """How many; by default the dataset's `k`."""
    where: dict[str, Any] | None = None
    """Only such rows. By column: a value, or `ne`, `in`, `gt`, `gte`, `lt` and `lte`."""
    match: dict[str, Any] | None = None
    """Only rows that compare so with the instance. By column: `eq`, `ne`, `lt`, `lte`, `gt`,
    `gte` or `{"within": x}`, in days for a date, or a list of those."""
    radius: float | None = Field(None, ge=0)
    """Only rows at this distance or less."""
    min_k: int | None = Field(None, ge=1)
    """Make do with fewer rows than k, down to this many. It is 1 under `match` or `radius`."""


class TextFilters(Strict):
    """The filters that are objects, where an option can only be text."""

    where: Json[dict[str, Any]] | None = None
    """As for `/predict`, written as JSON."""
    match: Json[dict[str, Any]] | None = None
    """As for `/predict`, written as JSON."""


class PredictOptions(FilterOptions):
    """How to predict. `k`, `weights` and `aggregator` default to the dataset's settings."""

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
    threshold: float | None = Field(None, ge=0, le=1)
    """Of two classes, predict the `positive` one when its probability reaches this."""
    min_probability: float | None = Field(None, ge=0, le=1)
    """A prediction whose probability is below this is null."""
    max_novelty: float | None = Field(None, ge=0, le=1)
    """A prediction whose novelty is above this is null."""


class PredictRequest(PredictOptions):
    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [EXAMPLE]})

    dataset: DatasetName
    instances: list[Instance] = Field(min_length=1)
    """Each an object keyed by column, or an array of the feature columns in order."""


class ScoreOptions(TextFilters, PredictOptions, FileOptions):
    """How to read a file of instances, and how to predict for them."""

    probabilities: bool = False
    """For classification, add the predicted class's share of the weight, and each class's."""
    neighbors: FlagOrColumns = False
    """As for `/predict`; it needs `answer=json`."""
    answer: Literal["rows", "predictions", "json"] = "rows"
    """The file's rows with predictions, only the new columns, or the body that `/predict` gives."""


class LabelledFileOptions(TextFilters, PredictOptions, FileOptions):
    """How to read a file that has the targets, and how to predict for it."""

    @model_validator(mode="after")
    def _has_no_outputs(self) -> Self:
        if self.neighbors or self.novelty:
            raise ValueError("a test gives scores alone; score the file for neighbors or novelty")
        return self


class NeighborsRequest(FilterOptions):
    """Asks for the rows nearest to some instances, or to some stored rows."""

    model_config = ConfigDict(
        strict=True,
        json_schema_extra={"examples": [{"instances": EXAMPLE["instances"], "columns": ["area"]}]},
    )

    instances: list[Instance] | None = Field(None, min_length=1)
    """As for `/predict`."""
    ids: list[RowId] | None = Field(None, min_length=1)
    """In place of instances, stored rows. None is its own neighbour."""
    by: IdMeaning | None = None
    """If numbered rows also have a column `id`: whether ids are row numbers or its values."""
    columns: list[str] | None = None
    """Give each neighbour a `row` with these stored columns."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.instances is None) == (self.ids is None):
            raise ValueError("send either `instances` or `ids`")
        return self


class Neighbor(ResponseModel):
    id: RowId | None
    """Null for the predict key, if the ids are a column that is not public."""
    distance: float
    weight: float | None = None
    """Its share of the vote, in a prediction."""
    target: Label | None = None
    """Its value of the first target, if the dataset has one."""
    row: dict[str, Any] | None = None


class NeighborsResponse(ResponseModel):
    version: int
    neighbors: list[list[Neighbor]]
    """For each instance or id, nearest first. With fewer rows than `min_k`, none."""
    notes: list[str] = []


class TargetOutputs(ResponseModel):
    """Each list has one entry for each instance, which is null for one with too few voters."""

    predictions: list[Label | None]
    """Also null past `min_probability` or `max_novelty`."""
    probabilities: list[dict[str, float] | None] | None = None
    intervals: list[tuple[float, float] | None] | None = None
    sets: list[list[Label] | None] | None = None


class PredictResponse(TargetOutputs):
    """The first target's outputs, and those that all targets share."""

    dataset: str
    version: int
    task: Task
    k: int
    weights: Weighting
    aggregator: Aggregator | None = None
    novelty: list[float | None] | None = None
    voters: list[int] | None = None
    """Under `match`, `radius` or `min_k`: how many rows each instance found."""
    neighbors: list[list[Neighbor]] | None = None
    targets: dict[str, TargetOutputs] | None = None
    """With several targets, each one's outputs."""
    notes: list[str] = []
