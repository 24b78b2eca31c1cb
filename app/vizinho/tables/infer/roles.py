"""What the options, or an export's own schema, say that each column is for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl
from pydantic import ValidationError

from vizinho.errors import InvalidInputError
from vizinho.formats import Source
from vizinho.formats.names import listed, quoted
from vizinho.models.options import TableOptions
from vizinho.tables.column import Column
from vizinho.tables.column_lists import CLASHES, resolve_lists, resolve_targets
from vizinho.tables.schema import SCHEMA_KEY, Schema, find_column
from vizinho.vocabulary import DatasetTask, Task

# The wording is fixed: a stored dataset's options are recognised by it.
IN_IGNORE, NOT_IN_FEATURES = "named in ignore", "not named in features"
THE_GROUP = "the group"


@dataclass(frozen=True)
class Roles:
    """The columns that the options name, as the file spells them."""

    targets: dict[str, Task | None]
    """Each with the task that was asked for."""
    id: str | None
    row_weight: str | None
    group: str | None
    time: str | None
    features: frozenset[str]
    ignore: frozenset[str]
    categorical: frozenset[str]
    text: frozenset[str]
    embed: frozenset[str]
    """Those of `text` that are compared by meaning."""

    @property
    def special(self) -> tuple[str | None, ...]:
        """The columns that have no kind."""
        return *self.targets, self.id, self.row_weight

    def chosen(self, name: str) -> bool:
        """Tell whether the user asked for this column as a feature."""
        return name in self.features or name in self.categorical or name in self.text

    def left_out(self, name: str) -> str | None:
        """Return why the options keep this column out of the distance, if they do."""
        if name in self.ignore:
            return IN_IGNORE
        return NOT_IN_FEATURES if self.features and not self.chosen(name) else None


def exported_schema(source: Source) -> Schema | None:
    """Return the schema that an export carries. Anyone can write one, so it is only a hint."""
    try:
        schema = Schema.model_validate_json(source.metadata.get(SCHEMA_KEY, ""))
    except ValidationError:
        return None
    return schema if schema.targets.keys() <= set(source.columns) else None


def exported_feature(export: Schema | None, name: str, dtype: pl.DataType) -> Column | None:
    """Return a column as its export describes it, if that fits a feature and the file."""
    column = export.by_name.get(name) if export else None
    if export is None or column is None or name in (*export.targets, export.id, export.row_weight):
        return None
    usable = column.kind != "category" or column.holds in ("category", "flag")
    return column if usable and column.dtype == dtype else None


def assign_roles(source: Source, options: TableOptions, export: Schema | None) -> Roles:
    """Match each name in the options to a column, and refuse options that clash."""
    columns, targets = source.columns, _targets(source, options, export)
    row_id, row_weight, group, time = (
        find_column(name, columns) if name else None
        for name in (options.id, options.row_weight, options.group, options.time)
    )
    implied = (
        (export.id, export.row_weight) if export else ("id" if source.raw_vectors else None, None)
    )
    exported_group = export.group if export and options.group is None else None
    special = {*targets, row_id or implied[0], row_weight or implied[1], group or exported_group}
    lists = resolve_lists(
        {option: getattr(options, option) for option in CLASHES}, columns, special
    )
    features, ignore = lists["features"], lists["ignore"]
    categorical, embed = lists["categorical"], lists["embed"]
    text = lists["text"] | embed

    def unless_taken(hint: str | None, *taken: str | None) -> str | None:
        return hint if hint in columns and hint not in {*targets, *taken} else None

    named = (row_id, row_weight, group, *(name for names in lists.values() for name in names))
    row_id = row_id or unless_taken(implied[0], *named)
    row_weight = row_weight or unless_taken(implied[1], *named)
    group = group or unless_taken(
        exported_group, row_id, row_weight, *features, *categorical, *text
    )
    if export and options.time is None:
        time = unless_taken(export.time, *categorical, *text)
    _refuse_clashes(
        {"target": {*targets}, "id": {row_id}, "row_weight": {row_weight}, "features": {*features}},
        {"target": {*targets}, "id": {row_id}, "row_weight": {row_weight}, "group": {group}},
        {"group": {group}, "features": {*features}},
        {"target": {*targets}, "id": {row_id}, "row_weight": {row_weight}, "embed": {*embed}},
        {"ignore": {*ignore}, "categorical": {*categorical}, "embed": {*embed}},
        {"group": {group}, "embed": {*embed}},
        {"target": {*targets}, "text": {*text}},
        {"target": {*targets}, "ignore": {*ignore}},
        {"target": {*targets}, "time": {time}},
        {"ignore": {*ignore}, "features": {*features}},
        {"ignore": {*ignore}, "categorical": {*categorical}, "text": {*text}},
        {"group": {group}, "categorical": {*categorical}, "text": {*text}},
    )
    if source.label and not targets:
        ignore |= {source.label} - features - categorical - text
    nominal = source.nominal - ignore - text - {group}
    categorical |= nominal & {*targets, *features} if features else nominal
    tasks = asked_tasks(options.task, targets, categorical)
    return Roles(tasks, row_id, row_weight, group, time, features, ignore, categorical, text, embed)


def asked_tasks(
    given: Sequence[DatasetTask], targets: list[str], categorical: Collection[str]
) -> dict[str, Task | None]:
    """Return each target's task, or None where it is to be inferred."""
    tasks: list[Task] = [task for task in given if task != "none"]
    if "none" in given and (targets or tasks):
        raise InvalidInputError("task=none is for a dataset with no target. Leave one of them out.")
    if len(tasks) == len(targets):
        return dict(zip(targets, tasks, strict=True))
    if len(tasks) > 1 or not targets:
        raise InvalidInputError(
            f"`task` has {listed(tasks)}, but `target` has {listed(targets) or 'no column'}. "
            "Give one task for all targets, or one for each in their order."
        )
    shared = tasks[0] if tasks else None
    return {name: "classification" if name in categorical else shared for name in targets}


def _targets(source: Source, options: TableOptions, export: Schema | None) -> list[str]:
    columns, given = source.columns, list(filter(None, options.target))
    if "none" in options.task and not given:
        return []
    if export and not given:
        return list(export.targets)
    if source.raw_vectors and "target" in columns and given in ([], ["-1"], ["targets"]):
        return ["target"]
    if not given:
        raise InvalidInputError(
            "Name the column to predict with target=COLUMN (target=-1 is the last), or pass "
            f"task=none for no target. The columns are {listed(columns, most=100)}."
        )
    return resolve_targets(given, columns)


def _refuse_clashes(*groups: dict[str, set[str | None]]) -> None:
    for exclusive in groups:
        owners: dict[str, str] = {}
        for option, names in exclusive.items():
            for name in sorted(filter(None, names)):
                if owners.setdefault(name, option) != option:
                    raise InvalidInputError(
                        f"The column {quoted(name)} is named in both {owners[name]} and {option}. "
                        "Keep one."
                    )
