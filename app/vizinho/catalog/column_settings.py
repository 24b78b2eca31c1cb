"""The settings that are about columns or targets, and so must fit the table."""

from collections.abc import Mapping

from vizinho.errors import InvalidInputError
from vizinho.formats.names import listed, quoted
from vizinho.models.datasets import DatasetSettings
from vizinho.tables import Schema
from vizinho.tables.column_lists import is_pattern, matching
from vizinho.tables.schema import find_column


def with_column_names(changes: Mapping[str, object], table: Schema) -> Mapping[str, object]:
    """Spell the columns in these settings as the table does, and refuse any that it lacks."""
    spelled = dict(changes)
    if isinstance(public := changes.get("public"), list):
        spelled["public"] = table.find_columns(public)
    if isinstance(weights := changes.get("column_weights"), dict):
        try:
            spelled["column_weights"] = _feature_weights(weights, table)
        except InvalidInputError as error:
            raise InvalidInputError(f"In `column_weights`: {error}") from None
    return spelled


def outdated_settings(settings: DatasetSettings, old: Schema, new: Schema) -> dict[str, object]:
    """Return the changes that settings made for one schema need in order to fit another."""
    changes: dict[str, object] = {}
    if settings.aggregator not in (None, "mean") and "regression" not in new.targets.values():
        changes["aggregator"] = None
    if settings.class_weight and "classification" not in new.targets.values():
        changes["class_weight"] = None
    recast = old.targets.items() - new.targets.items()
    if settings.positive is not None and any(task == "classification" for _, task in recast):
        changes["positive"] = None
    weights, features = settings.column_weights or {}, {column.name for column in new.features}
    if not weights.keys() <= features:
        changes["column_weights"] = {name: weights[name] for name in weights if name in features}
    return changes


def _feature_weights(given: dict[str, float], table: Schema) -> dict[str, float]:
    """A name wins over a pattern, and a later pattern over an earlier one."""
    features = dict.fromkeys(column.name for column in table.features)
    named: dict[str, float] = {}
    matched: dict[str, float] = {}
    for entry, weight in given.items():
        if is_pattern(entry, table.names):
            matched |= dict.fromkeys(matching(entry, list(features)), weight)
        elif (name := find_column(entry, table.names)) not in features:
            raise InvalidInputError(
                f"{quoted(name)} is no feature, so it has no part in the distance. The features "
                f"are {listed(list(features), most=30)}."
            )
        elif named.setdefault(name, weight) != weight:
            raise InvalidInputError(f"{quoted(name)} has two weights. Keep one.")
    weights = matched | named
    return {name: weights[name] for name in features if name in weights}
