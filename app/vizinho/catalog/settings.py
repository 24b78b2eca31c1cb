"""A dataset's settings: their defaults, their rules, and the tuning that lies over them."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

from vizinho.catalog.column_settings import with_column_names
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn import Tuning
from vizinho.models.datasets import DatasetSettings
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Voting
from vizinho.predict.kriging import DEFAULT_KRIGING_K, MAX_KRIGING_K
from vizinho.predict.weighting import WITH_LENGTH_SCALE
from vizinho.search import Metric
from vizinho.tables import Schema
from vizinho.vocabulary import Aggregator, Task

# As in scikit-learn.
DEFAULT_K = 5
NAMES = set(DatasetSettings.model_fields)
TUNED_NAMES = {"k", "weights", "aggregator", "length_scale", "nugget", "metric", "p"}

AGGREGATOR_NEEDS_REGRESSION = (
    "`aggregator` is for regression, and this is a classification, where neighbours vote. "
    "Leave it out, or set `task` to `regression` to treat a numeric target as a quantity."
)


class Configuration(NamedTuple):
    """All that a user or a tuning has set. Every change of settings is one of these methods."""

    settings: DatasetSettings
    """With the tuning's choices on top. None stands for the default."""
    tuning: Tuning | None = None
    untuned: DatasetSettings | None = None
    """While the dataset is tuned, the settings that lie under the tuning."""

    def changed(self, changes: Mapping[str, object], table: Schema, rows: int) -> Self:
        """Apply a user's changes. A tuning does not outlive the distance that it started from."""
        changes = with_column_names(changes, table)
        shown = in_force(self.settings, table, rows).model_dump(exclude_none=True)
        edits = {name: value for name, value in changes.items() if value != shown.get(name)}
        if changes.keys() >= shown.keys() and "metric" not in edits:
            # These are the shown settings, sent back: a default among them stays a default.
            changes = edits
        top, under = updated(self.settings, changes), self.without_tuning().settings
        layers = [(self.settings, top), (under, updated(under, edits))]
        if self.untuned and not any(changes_distance(*layer, table) for layer in layers):
            return type(self)(top, self.tuning, updated(under, edits))
        return type(self)(updated(under, changes))

    def tuned(self, tuning: Tuning | None, voting: Voting, metric: Metric) -> Self:
        settings = updated(self.settings, _as_settings(voting, metric))
        return type(self)(settings, tuning, self.untuned or self.settings)

    def without_tuning(self) -> Self:
        earlier = self.untuned.model_dump(include=TUNED_NAMES) if self.untuned else {}
        return type(self)(updated(self.settings, earlier))

    def voting_for(self, asked: PredictOptions, task: Task, rows: int) -> Voting:
        """Return the defaults that go with the weighting and aggregator that a request names."""
        settings = self.settings
        if asked.weights not in (None, settings.weights):
            settings = updated(settings, {"weights": asked.weights})
        elif settings.weights == "kriging" and (
            asked.aggregator not in (None, "mean") or (asked.k or 0) > MAX_KRIGING_K
        ):
            # Where only a tuning chose kriging, the earlier weighting serves such a request.
            settings = settings if asked.weights else self.without_tuning().settings
        if settings.weights == "kriging":
            check_kriging(asked.k, asked.aggregator)
        return voting_of(settings, task, rows)


def updated(settings: DatasetSettings, changes: Mapping[str, object]) -> DatasetSettings:
    """Return the settings with these changes. Constants go when their metric or weighting does."""
    if changes.get("metric", "minkowski") != "minkowski":
        changes = {"p": None, **changes}
    before = settings.weights
    if before in WITH_LENGTH_SCALE and changes.get("weights", before) != before:
        changes = {"length_scale": None, "nugget": None, **changes}
    # False and an empty mapping are the defaults, which are stored and shown as nothing.
    unset = {
        name: None for name in ("public", "column_weights") if changes.get(name) in (False, {})
    }
    return settings.model_copy(update={**changes, **unset})


def metric_of(settings: DatasetSettings) -> Metric:
    return Metric(settings.metric or "euclidean", settings.p or 2.0)


def voting_of(settings: DatasetSettings, task: Task, rows: int) -> Voting:
    k = settings.k or min(DEFAULT_K, math.ceil(math.sqrt(rows)))
    weights, aggregator = settings.weights or "uniform", settings.aggregator or "mean"
    if weights == "kriging":
        k, aggregator = min(settings.k or DEFAULT_KRIGING_K, MAX_KRIGING_K), "mean"
    # Among several targets, the aggregator is for the numbers alone.
    aggregator = aggregator if task == "regression" else "mean"
    # Deletes may have left fewer rows than k.
    return Voting(
        task, max(1, min(k, rows)), weights, aggregator, settings.length_scale, settings.nugget
    )


def in_force(settings: DatasetSettings, table: Schema, rows: int) -> DatasetSettings:
    """Return the settings with each default filled in, as users are shown them."""
    metric = metric_of(settings)
    scaling = settings.scaling or ("none" if metric.name == "haversine" else table.default_scaling)
    resolved = _as_settings(voting_of(settings, "regression", rows), metric)
    return updated(settings, resolved | {"scaling": scaling})


def changes_distance(before: DatasetSettings, after: DatasetSettings, table: Schema) -> bool:
    """Tell whether rows lie otherwise. A default and the same value, named, are no different."""
    # With no `scaling` each kind has its own, so a table of vectors and numbers has no one default.
    is_mixed = len({column.kind == "vector" for column in table.features}) > 1

    def distance(settings: DatasetSettings) -> tuple[object, ...]:
        scaling = settings.scaling if is_mixed else in_force(settings, table, 1).scaling
        weights = {name: w for name, w in (settings.column_weights or {}).items() if w != 1}
        return metric_of(settings), scaling, settings.fill, weights

    return distance(before) != distance(after)


def check_settings(
    settings: DatasetSettings, before: DatasetSettings, table: Schema, rows: int
) -> None:
    tasks, weights = table.targets.values(), settings.column_weights or {}
    # A k that deletes have outrun is capped when used, and must not block other changes.
    if settings.k and settings.k != before.k and settings.k > rows:
        raise InvalidInputError(too_few_rows(settings.k, rows))
    if not tasks and (settings.class_weight or settings.aggregator not in (None, "mean")):
        raise InvalidInputError("`aggregator` and `class_weight` need a target, and there is none.")
    if "regression" not in tasks and settings.aggregator not in (None, "mean"):
        raise InvalidInputError(AGGREGATOR_NEEDS_REGRESSION)
    if "classification" not in tasks and settings.class_weight:
        raise InvalidInputError("`class_weight` is for classification, and this is a regression.")
    if weights and settings.metric == "haversine":
        raise InvalidInputError(
            "`metric=haversine` measures along the globe, so it takes no `column_weights`."
        )
    if len(weights) == len(table.features) and not any(weights.values()):
        raise InvalidInputError("`column_weights` are all 0, so no row is nearer than another.")
    if settings.p is not None and settings.metric != "minkowski":
        raise InvalidInputError("`p` is the power of `metric=minkowski`. Set that, or leave p out.")
    if settings.weights == "kriging":
        check_kriging(settings.k, settings.aggregator)


def check_kriging(k: int | None, aggregator: Aggregator | None) -> None:
    if aggregator not in (None, "mean"):
        raise InvalidInputError(
            f"`kriging` gives weights that may be negative, which `{aggregator}` cannot use. "
            "Set `aggregator` to `mean`, or choose other `weights`.",
            json_pointer("aggregator"),
        )
    if k and k > MAX_KRIGING_K:
        raise InvalidInputError(
            f"k is {k:,}, past the limit of {MAX_KRIGING_K} for `kriging`. Lower k, or choose "
            "other `weights`.",
            json_pointer("k"),
        )


def too_few_rows(k: int, rows: int) -> str:
    advice = f"Choose k from 1 to {rows}." if rows else "Append some first."
    return f"k is {k}, but the dataset has {rows} rows. {advice}"


def _as_settings(voting: Voting, metric: Metric) -> dict[str, object]:
    return {
        "k": voting.k,
        "weights": voting.weights,
        "aggregator": voting.aggregator,
        "length_scale": voting.length_scale,
        "nugget": voting.nugget,
        "metric": metric.name,
        "p": metric.p if metric.name == "minkowski" else None,
    }
