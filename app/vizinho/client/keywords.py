"""The API's options as keyword arguments, for type checkers. The server checks their values."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from vizinho.vocabulary import (
    Aggregator,
    DatasetTask,
    IdMeaning,
    Label,
    MetricName,
    Scaling,
    Task,
    Weighting,
)


class CellArguments(TypedDict, total=False):
    decimal: str | None
    thousands: str | None
    date_format: str | None
    strays: Literal["missing"] | None


class FileArguments(CellArguments, total=False):
    delimiter: str | None
    header: bool | None
    encoding: str | None
    sheet: str | None
    skip: int | None


class VotingArguments(TypedDict, total=False):
    k: int | None
    weights: Weighting | None
    aggregator: Aggregator | None


class SettingsArguments(VotingArguments, total=False):
    metric: MetricName | None
    p: float | None
    length_scale: float | None
    nugget: float | None
    scaling: Scaling | None
    fill: float | None
    column_weights: Mapping[str, float] | None
    class_weight: Literal["balanced"] | None
    positive: Label | None
    shards: int | None
    public: bool | list[str] | None


class ChangeArguments(SettingsArguments, CellArguments, total=False):
    tuned: Literal[False]
    target: str | list[str]
    task: DatasetTask | list[Task] | None
    group: str | None
    time: str | None
    features: list[str] | None
    ignore: list[str] | None
    categorical: list[str] | None
    text: list[str] | None
    embed: list[str] | None
    missing: list[str] | None


class UploadArguments(SettingsArguments, FileArguments, total=False):
    target: str | int | list[str] | None
    task: DatasetTask | list[Task] | None
    group: str | None
    time: str | None
    id: str | None
    row_weight: str | None
    features: list[str]
    ignore: list[str]
    categorical: list[str]
    text: list[str]
    embed: list[str]
    missing: list[str]
    tune: bool


class FilterArguments(TypedDict, total=False):
    where: Mapping[str, Any] | None
    match: Mapping[str, Any] | None
    radius: float | None
    min_k: int | None


class NeighborsArguments(FilterArguments, total=False):
    k: int | None
    columns: list[str] | None
    by: IdMeaning | None


class PredictArguments(VotingArguments, FilterArguments, FileArguments, total=False):
    task: Task | None
    probabilities: bool
    neighbors: bool | list[str]
    coverage: float | None
    novelty: bool
    threshold: float | None
    min_probability: float | None
    max_novelty: float | None


class RowsArguments(TypedDict, total=False):
    by: IdMeaning | None
    offset: int
    limit: int | None
    sample: int | None


class EvaluateArguments(TypedDict, total=False):
    k_max: int
    weights: list[Weighting] | None
    aggregators: list[Aggregator] | None


class AuditArguments(TypedDict, total=False):
    limit: int
    k: int | None
