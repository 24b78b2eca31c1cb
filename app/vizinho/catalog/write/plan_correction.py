"""What a PATCH asks of a dataset's columns, and which settings still fit afterwards."""

from collections.abc import Collection

from vizinho.catalog.chunk_reader import ChunkReader
from vizinho.catalog.column_options import changed_options, options_in_force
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
from vizinho.tables.schema import find_column
from vizinho.vocabulary import Task

_COLUMN_OPTIONS = {"target", "task", *ColumnOptions.model_fields}


def plan_correction(
    before: Snapshot,
    draft: Draft,
    change: DatasetChange,
    notes: list[str],
    model: ModelIdentity | None,
) -> Correction | None:
    """Give the draft its new options and schema. Return what to rewrite, if any column changes.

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
    target = _target(change, old)
    now = changed_options(was, change, old, target)
    is_same_target = target == old.target and (
        (target in was.categorical) == (target in now.categorical)
    )
    task = change.task if "task" in change.model_fields_set or not is_same_target else old.task
    concerned = {column.name for column in old.stored if _is_concerned(column, was, now)}
    if model and old.embedding_model and model.digest != old.embedding_model.digest:
        concerned |= set(now.embed)
    else:
        model = old.embedding_model or model
    concerned -= {old.target, old.id, old.row_weight}
    if (target, task) != (old.target, old.task):
        concerned |= {target, old.target}
    if not concerned and now == was:
        return None
    options = TableOptions(
        **now.model_dump(),
        **before.manifest.reading.model_dump() | reading,
        target=target,
        task=task,
        id=old.id,
        row_weight=old.row_weight,
    )
    stored = ChunkReader(draft.writer, before.manifest)
    correction = Correction(before, stored, options, concerned, model)
    draft.manifest.options = now
    if correction.table != old or correction.retyped:
        draft.retype(correction.table, correction.retyped)
    if target != old.target:
        is_ignored = correction.table.by_name[old.target].kind == "ignored"
        notes.append(
            f"The earlier target {quoted(old.target)} is now ignored, as it may give the new one "
            "away and instances lack it. To use it, take it out of ignore"
            if is_ignored
            else f"The earlier target {quoted(old.target)} is now a feature: instances need it"
        )
    return correction if correction.retyped else None


def fitting_settings(
    configuration: Configuration, task: Task, given: Collection[str], notes: list[str]
) -> Configuration:
    """Drop the tuning, and a setting from before that is only for the other task."""
    if configuration.untuned:
        notes.append(
            "The tuning was dropped, and the settings from before it are back: it belonged to the "
            "earlier columns."
        )
    settings = configuration.without_tuning().settings
    name = "aggregator" if task == "classification" else "class_weight"
    if name not in given and (value := getattr(settings, name)) not in (None, "mean"):
        notes.append(f"{name}={value} was dropped, as it is not for a {task}")
        settings = updated(settings, {name: None})
    return Configuration(settings)


def _target(change: DatasetChange, table: Schema) -> str:
    if "target" not in change.model_fields_set:
        return table.target
    if change.target is None:
        raise InvalidInputError("`target` has no default. Name a column.", json_pointer("target"))
    is_last = change.target == "-1" and "-1" not in table.names
    return table.names[-1] if is_last else find_column(change.target, table.names)


def _is_concerned(column: Column, was: ColumnOptions, now: ColumnOptions) -> bool:
    """Tell whether the options say something new about a column."""

    def role(options: ColumnOptions) -> str:
        for option in ("ignore", "categorical", "embed", "text", "features"):
            if column.name in getattr(options, option):
                return option
        return "left out" if options.features else "detected"

    is_confirmed = (role(was), role(now)) == ("detected", "features") and column.kind != "ignored"
    return role(was) != role(now) and not is_confirmed
