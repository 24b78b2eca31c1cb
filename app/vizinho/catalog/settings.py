"""What a dataset's settings and rows must satisfy together."""

from vizinho.catalog.chunk_reader import ID, StoredRows
from vizinho.catalog.manifest import Space
from vizinho.errors import InvalidInputError
from vizinho.models.datasets import DatasetSettings
from vizinho.search import Metric, first_unmeasurable
from vizinho.vocabulary import Task

AGGREGATOR_NEEDS_REGRESSION = (
    "`aggregator` is for regression, and this is a classification, where neighbours vote. "
    "Leave it out, or set `task` to `regression` to treat a numeric target as a quantity."
)


def too_few_rows(k: int, rows: int) -> str:
    advice = f"Choose k from 1 to {rows}." if rows else "Append some first."
    return f"k is {k}, but the dataset has {rows} rows. {advice}"


def check_settings(
    settings: DatasetSettings, before: DatasetSettings, task: Task, rows: int
) -> None:
    # A k that deletes have outrun is capped when used, and must not block other changes.
    if settings.k and settings.k != before.k and settings.k > rows:
        raise InvalidInputError(too_few_rows(settings.k, rows))
    if task == "classification" and settings.aggregator not in (None, "mean"):
        raise InvalidInputError(AGGREGATOR_NEEDS_REGRESSION)
    if task == "regression" and settings.class_weight:
        raise InvalidInputError("`class_weight` is for classification, and this is a regression.")
    if settings.p is not None and settings.metric != "minkowski":
        raise InvalidInputError("`p` is the power of `metric=minkowski`. Set that, or leave p out.")


def check_measurable(stored: StoredRows, from_position: int, space: Space, metric: Metric) -> None:
    """Refuse a row that the metric has no distance for."""
    if metric.name not in ("cosine", "haversine"):
        return
    for chunk in stored.chunks(from_position):
        rows = stored.frame(chunk)
        if fault := first_unmeasurable(space.place(space.model.encoder.encode(rows)), metric):
            row, reason = fault
            raise InvalidInputError(f"The row with id {rows[ID][row]!r} cannot be used: {reason}")
