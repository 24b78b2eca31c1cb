"""Datasets: their settings, their description and their rows."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, Json

from vizinho.models.learning import TargetScores
from vizinho.models.options import (
    A_TASK,
    CellOptions,
    FileOptions,
    FlagOrColumns,
    ResponseModel,
    Strict,
    TableOptions,
    described_as,
)
from vizinho.vocabulary import (
    MAX_NUMBER,
    Aggregator,
    DatasetTask,
    IdMeaning,
    Kind,
    Label,
    MetricName,
    RowId,
    Scaling,
    Split,
    Task,
    Weighting,
)

NAME_PATTERN = r"^\w[\w.-]{0,99}$"
DatasetName = Annotated[str, Field(pattern=NAME_PATTERN, examples=["houses"])]

# A JSON page is built in memory; an export streams.
MAX_PAGE_ROWS = 10_000
# A judgement: wide enough to convert any unit, and far from where a quotient or a square overflows.
MAX_COLUMN_WEIGHT = 1e12


def _not_tiny(weight: float) -> float:
    if 0 < weight < 1 / MAX_COLUMN_WEIGHT:
        raise ValueError(f"a weight is 0, or at least {1 / MAX_COLUMN_WEIGHT:g}")
    return weight


ColumnWeights = dict[
    str, Annotated[float, Field(ge=0, le=MAX_COLUMN_WEIGHT), AfterValidator(_not_tiny)]
]


class DatasetSettings(Strict):
    """How a dataset measures distance, and its defaults for predictions. Null is the default."""

    k: int | None = Field(None, ge=1)
    """How many neighbours vote: 5, or ⌈√rows⌉ if that is smaller; 64 for `kriging`."""
    weights: Weighting | None = None
    """How a neighbour's weight falls with distance: `uniform`."""
    aggregator: Aggregator | None = None
    """How the neighbours' numbers become one: `mean`."""
    length_scale: float | None = Field(None, gt=0, le=MAX_NUMBER)
    """The distance over which `exponential` and `kriging` fade: that of each instance's voters."""
    nugget: float | None = Field(None, ge=1e-6, le=1e6)
    """How noisy `kriging` takes the targets to be. A larger one evens the weights out."""
    metric: MetricName | None = None
    """The distance: `euclidean`."""
    p: float | None = Field(None, ge=1, le=1000)
    """The power of the `minkowski` metric: 2."""
    scaling: Scaling | None = None
    """`standard` for a table's numbers, `none` for vectors."""
    fill: float | None = Field(None, ge=-MAX_NUMBER, le=MAX_NUMBER)
    """Stands for a missing number, in place of its column's median."""
    column_weights: ColumnWeights | None = None
    """By feature, a factor on its differences: 1."""
    class_weight: Literal["balanced"] | None = None
    """With `balanced`, each class weighs the same in all, however few its rows."""
    positive: Annotated[Label | None, described_as("a class")] = None
    """Of two classes, the one that matters: the rarer."""
    shards: int | None = Field(None, ge=1, le=4096)
    """Spread the rows over this many Ray actors."""
    public: bool | list[str] | None = None
    """Whether the predict key may reach it: no. Columns also open `neighbors` and filters."""


class UploadOptions(DatasetSettings, TableOptions):
    """Everything that can be said with an upload."""

    public: FlagOrColumns | None = None
    """Whether the predict key may reach it: no. Columns also open `neighbors` and filters."""
    column_weights: Json[ColumnWeights] | None = None
    """By feature, a factor on its differences, written as JSON: `{"area": 2}`."""
    tune: bool = False
    """Tune it before it goes live. Meanwhile the version that it replaces still serves."""


class FormOptions(UploadOptions):
    """The fields of a browser form, beside its `file`."""

    name: DatasetName


class DatasetChange(CellOptions, DatasetSettings):
    """The settings and column options to change. One left out stays; null restores its default."""

    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"k": 3, "weights": "distance"}]}
    )

    tuned: Literal[False] | None = None
    """False undoes `tune`: the learned distance goes and the earlier settings return."""
    target: Annotated[str | list[str] | None, described_as("a column or a list of them")] = None
    """The columns to predict. An earlier one is ignored from now on, unless a list names it."""
    task: Annotated[DatasetTask | list[DatasetTask] | None, A_TASK] = None
    """Inferred afresh for a new target. One for all or one for each; `none` for no target."""
    group: str | None = None
    """Rows that share a value never judge each other. Null is no group."""
    time: str | None = None
    """A date or number column: a row is judged only by earlier ones."""
    features: list[str] | None = None
    """Use only these columns."""
    ignore: list[str] | None = None
    """Leave these columns out of the distance."""
    categorical: list[str] | None = None
    """Read these columns as categories."""
    text: list[str] | None = None
    """Read these columns as free text."""
    embed: list[str] | None = None
    """Compare these text columns by meaning, through the server's `embedding_model`."""
    missing: list[str] | None = None
    """Further markers for a missing value, such as `-200`."""


class ColumnOptions(ResponseModel):
    """What the upload, and any correction since, said about the columns."""

    features: list[str] = []
    ignore: list[str] = []
    categorical: list[str] = []
    text: list[str] = []
    embed: list[str] = Field([], exclude_if=lambda names: not names)
    missing: list[str] = []


class ColumnDescription(ResponseModel):
    name: str
    kind: Kind
    missing: int | None = None
    """How many rows have no value, or lack a number of their vector."""
    values: list[str] | None = None
    """A category's values: the 128 most frequent, at most."""
    unit: str | None = None
    """What a number counts, as the upload wrote it. Times count seconds: `s`."""
    size: int | None = None
    """How many numbers a vector has."""
    embedding_model: str | None = None
    """The model by which a text is compared by meaning."""
    reason: str | None = None
    """Why the column is ignored."""
    importance: float | None = None
    """Once tuned: the column's share of how much the error rises without one."""


class TargetDescription(ResponseModel):
    task: Task
    target_unit: str | None = None


class Description(ResponseModel):
    """A dataset, with every guess that was made about it."""

    name: str
    version: int
    """Rises with every write."""
    rows: int
    task: DatasetTask
    target: str | None = None
    """The first target, whose `task` and `target_unit` these are."""
    target_unit: str | None = None
    targets: dict[str, TargetDescription] | None = None
    """Each target by name, if there are several."""
    id: str | None = None
    """The column that identifies a row, if rows are not simply numbered."""
    row_weight: str | None = None
    group: str | None = None
    """Rows that share a value of this column never judge each other."""
    time: str | None = None
    """A row is judged only by those that this column puts before it."""
    columns: list[ColumnDescription]
    options: ColumnOptions = Field(default_factory=ColumnOptions)
    settings: DatasetSettings
    tuned: bool
    notes: list[str]


class FormSchema(ResponseModel):
    """What a form needs to ask a dataset, and nothing else about its rows."""

    name: str
    version: int
    task: DatasetTask
    target: str | None = None
    target_unit: str | None = None
    targets: dict[str, TargetDescription] | None = None
    columns: list[ColumnDescription]
    """The features, in order. An instance has a value, or null, for each."""
    public: list[str] | None = None
    """The columns that the predict key may name in `neighbors`, `where` and `match`."""


class CopyRequest(Strict):
    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [{"to": "live"}]})

    to: DatasetName
    """The copy's name."""
    replace: bool = False
    """Whether it may take the place of a dataset of that name."""


class UnreadableDataset(ResponseModel):
    name: str
    error: str


class DatasetList(ResponseModel):
    datasets: list[Description | UnreadableDataset]


class RowsChanged(Description):
    """The dataset after a write to its rows. The notes are about this write."""

    added: int
    replaced: int
    deleted: int
    first_id: int | None = None
    """Rows sent without ids were numbered from here on."""


class TuneResult(TargetScores):
    """`before` and `after` are the first target's."""

    version: int
    stored: bool = True
    """False if nothing beat the settings that were there, which then stay."""
    split: Split = "rows"
    """What was held out: random rows, whole groups, or the latest rows."""
    targets: dict[str, TargetScores] | None = Field(None, exclude_if=lambda value: value is None)
    """With several targets, each one's scores."""
    settings: DatasetSettings
    importance: dict[str, float]
    """How much the error rises without each column that was measured, as shares that sum to 1."""
    notes: list[str]


class RowIds(Strict):
    id: list[str] = Field(min_length=1)
    """The rows' ids."""
    by: IdMeaning | None = None
    """If numbered rows also have a column `id`: whether ids are row numbers or its values."""


class RowsQuery(Strict):
    id: list[str] = []
    """Pick these rows, in this order."""
    by: IdMeaning | None = None
    """If numbered rows also have a column `id`: whether ids are row numbers or its values."""
    offset: int = Field(0, ge=0, lt=2**62)
    limit: int | None = Field(None, ge=1, le=MAX_PAGE_ROWS)
    """A page has 100 rows unless this says otherwise; an export has all."""
    sample: int | None = Field(None, ge=1, le=MAX_PAGE_ROWS)
    """Pick this many rows at random, the same ones each time."""
    format: Literal["json", "csv", "parquet"] = "json"


class RowsPage(ResponseModel):
    dataset: str
    version: int
    total: int
    """How many rows the dataset has."""
    ids: list[RowId]
    rows: list[dict[str, Any]]
    """One for each id, in a form that an upload or an append takes."""


class PreviewOptions(FileOptions):
    limit: int = Field(10, ge=1, le=100)


class Preview(ResponseModel):
    """The first cells of a file, before any column is given a kind."""

    columns: list[str]
    rows: list[list[Any]]
    notes: list[str]
    header: bool = True
    skip: int | None = None
    sheet: str | None = None
    """An upload with these three options reads the same table, whatever its target is called."""
    sheets: list[str] = []
    """All of a workbook's."""
