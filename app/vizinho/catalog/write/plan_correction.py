"""What a PATCH asks of a dataset's columns, and which settings still fit afterwards."""

from collections.abc import Collection, Iterator

from vizinho.catalog.chunk_reader import ChunkReader
from vizinho.catalog.column_options import changed_options, options_in_force
from vizinho.catalog.column_settings import outdated_settings
from vizinho.catalog.settings import Configuration, updated
from vizinho.catalog.snapshot import Snapshot
from vizinho.catalog.write.correction import Correction
from vizinho.catalog.write.draft import Draft
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.names import listed, quoted
from vizinho.models.datasets import ColumnOptions, DatasetChange
from vizinho.models.options import CellOptions, TableOptions
from vizinho.tables import Column, Schema
from vizinho.tables.column import ModelIdentity
from vizinho.tables.column_lists import CLASHES, resolve_targets
from vizinho.tables.infer.roles import THE_GROUP, asked_tasks
from vizinho.tables.schema import find_column

_COLUMN_OPTIONS = {"target", "task", "group", "time", *ColumnOptions.model_fields}


def plan_correction(
    before: Snapshot,
    draft: Draft,
    change: DatasetChange,
    notes: list[str],
    model: ModelIdentity | None,
) -> Correction | None:
    """Give the draft its new options and schema. Return None if the columns stay as they are.

    `model` is the server's, if the change names columns to embed.
    """
    reading = change.model_dump(include=set(CellOptions.model_fields), exclude_none=True)
    if not _COLUMN_OPTIONS & change.model_fields_set:
        if reading:
            raise InvalidInputError(
                f"{listed(list(reading))} applies only to the columns that the same request "
                "corrects. To read the others otherwise, upload the file again."
            )
        return None
    old, was = before.table, options_in_force(before.version)
    targets = _targets(change, old)
    group, time = (_role(role, change, old, targets) for role in ("group", "time"))
    now = changed_options(was, change, old, targets, group)
    if "group" not in change.model_fields_set and group in _chosen(now):
        group = None
    options = TableOptions.model_validate(
        now.model_dump()
        | before.manifest.reading.model_dump()
        | reading
        | {"target": targets, "task": change.task or (None if targets else "none")}
        | {"id": old.id, "row_weight": old.row_weight, "group": group or "", "time": time}
    )
    concerned = {column.name for column in old.columns if _is_concerned(column, was, now, group)}
    if model and old.embedding_model and model.digest != old.embedding_model.digest:
        concerned |= set(now.embed)
    else:
        model = old.embedding_model or model
    concerned |= old.targets.keys() ^ targets
    # An ignored column is stored as text where its dates or numbers were in doubt.
    concerned |= {one.name for one in old.columns if one.name == time and one.holds == "text"}
    for name, task in asked_tasks(options.task, targets, now.categorical).items():
        is_recast = (name in was.categorical) != (name in now.categorical)
        if ("task" in change.model_fields_set or is_recast) and task != old.targets.get(name):
            concerned.add(name)
    if not concerned and (now, targets, group, time) == (was, [*old.targets], old.group, old.time):
        return None
    stored = ChunkReader(draft.writer, before.manifest)
    correction = Correction(before, stored, options, concerned, model)
    draft.manifest.options = now
    draft.retype(correction.table, correction.retyped)
    notes += _former_roles(old, correction.table)
    return correction


def fitting_configuration(
    configuration: Configuration,
    old: Schema,
    correction: Correction,
    given: Collection[str],
    notes: list[str],
) -> Configuration:
    """Drop the tuning and those earlier settings that do not fit the corrected columns."""
    # A tuning has learned from rows that a new group or time forbids, and would flatter its scores.
    if not (correction.retyped or correction.table.splits_more_than(old)):
        return configuration
    if configuration.untuned:
        why = (
            "belonged to the earlier columns"
            if correction.retyped
            else "was learned under another group or time"
        )
        notes.append(f"The tuning was dropped, and the settings from before it are back: it {why}.")
    settings = configuration.without_tuning().settings
    outdated = outdated_settings(settings, old, correction.table)
    changes = {name: value for name, value in outdated.items() if name not in given}
    for name, kept in changes.items():
        value = getattr(settings, name)
        if isinstance(kept, dict):
            notes.append(
                f"{name} lost {listed(sorted(value.keys() - kept))}, which is no feature now"
            )
        else:
            notes.append(f"{name}={value} was dropped, as it is not for the target as it is now")
    return Configuration(updated(settings, changes))


def _targets(change: DatasetChange, table: Schema) -> list[str]:
    if change.target is not None:
        given = [change.target] if isinstance(change.target, str) else change.target
        if targets := resolve_targets(given, table.names):
            return targets
    if change.task in ("none", ["none"]):
        return []
    if "target" in change.model_fields_set:
        raise InvalidInputError(
            '`target` has no default. Name a column, or send "task": "none" for no target.',
            json_pointer("target"),
        )
    return list(table.targets)


def _role(role: str, change: DatasetChange, table: Schema, targets: list[str]) -> str | None:
    """Return the group or the time. One that was not sent stays, unless it becomes a target."""
    if role in change.model_fields_set:
        return find_column(name, table.names) if (name := getattr(change, role)) else None
    return None if getattr(table, role) in targets else getattr(table, role)


def _chosen(options: ColumnOptions) -> set[str]:
    return {name for option in CLASHES if option != "ignore" for name in getattr(options, option)}


def _former_roles(old: Schema, new: Schema) -> Iterator[str]:
    """Say what became of the columns that lost a role."""
    features = {column.name for column in new.features}
    for name in (name for name in old.targets if name not in new.targets):
        yield (
            f"The earlier target {quoted(name)} is now a feature: instances need it"
            if name in features
            else f"The earlier target {quoted(name)} is now ignored, as it may give a new one "
            "away and instances lack it. To use it, take it out of ignore"
        )
    if old.group in features:
        yield f"The earlier group {quoted(old.group)} is now a feature: instances need it"


def _is_concerned(
    column: Column, was: ColumnOptions, now: ColumnOptions, group: str | None
) -> bool:
    """Tell whether the options say something new about a column."""
    becomes_group = column.name == group and column.kind != "ignored"
    if becomes_group or (column.name != group and column.reason == THE_GROUP):
        return True

    def role(options: ColumnOptions) -> str:
        for option in ("ignore", "categorical", "embed", "text", "features"):
            if column.name in getattr(options, option):
                return option
        return "left out" if options.features else "detected"

    is_confirmed = (role(was), role(now)) == ("detected", "features") and column.kind != "ignored"
    return role(was) != role(now) and not is_confirmed
