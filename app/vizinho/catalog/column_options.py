"""The options that say what a dataset's columns are for, and how a PATCH changes them."""

import re

from vizinho.catalog.manifest import Version
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats import Source
from vizinho.models.datasets import ColumnOptions, DatasetChange
from vizinho.models.options import TableOptions
from vizinho.tables import Schema
from vizinho.tables.column_lists import CLASHES, resolve_lists
from vizinho.tables.infer.roles import IN_IGNORE, NOT_IN_FEATURES, assign_roles, exported_schema

_NUMERAL = re.compile(r"[-+]?[0-9]")


def uploaded_options(source: Source, options: TableOptions) -> ColumnOptions | None:
    """Return an upload's options; None for an export, whose columns bring their own."""
    if exported_schema(source):
        return None
    roles = assign_roles(source, options, None)
    lists = {
        option: [name for name in source.columns if name in getattr(roles, option)]
        for option in CLASHES
    }
    lists["text"] = [name for name in lists["text"] if name not in roles.embed]
    return ColumnOptions(**lists, missing=options.missing)


def options_in_force(version: Version) -> ColumnOptions:
    """Return the recorded options, or else those that would give these columns."""
    if version.manifest.options:
        return version.manifest.options
    table, categories = version.model.table, version.model.encoder.categories
    is_selected = any(column.reason == NOT_IN_FEATURES for column in table.columns)
    return ColumnOptions(
        features=[column.name for column in table.features if is_selected],
        ignore=[column.name for column in table.columns if column.reason == IN_IGNORE],
        # Words are categories without being named.
        categorical=[
            name for name, known in categories.items() if known and all(map(_NUMERAL.match, known))
        ],
        text=[one.name for one in table.features if one.kind == "text" and not one.embedded_by],
        embed=[column.name for column in table.embedded],
        missing=table.missing,
    )


def changed_options(
    before: ColumnOptions,
    change: DatasetChange,
    table: Schema,
    targets: list[str],
    group: str | None,
) -> ColumnOptions:
    """Replace the lists that were sent, and take what clashes with them out of the others."""
    given = {one: getattr(change, one) or [] for one in CLASHES if one in change.model_fields_set}
    sent = resolve_lists(given, table.names, {*targets, group, table.id, table.row_weight})
    lists, former = dict(sent), table.targets.keys() - targets
    for option in CLASHES.keys() - sent.keys():
        lists[option] = frozenset(getattr(before, option)).difference(
            *(sent.get(other, ()) for other in CLASHES[option]),
            # A target that is named in `categorical` has classes.
            former if option == "categorical" else targets,
            [] if option == "ignore" else [group],
        )
    if before.features and not lists["features"] and "features" not in sent:
        raise InvalidInputError(
            "This leaves no column in `features`. Send the new ones too, or null for all.",
            json_pointer("features"),
        )
    # An old target may give the new one away, and no caller's instances have it.
    lists["ignore"] |= former.difference(*lists.values())
    missing = change.missing or [] if "missing" in change.model_fields_set else before.missing
    ordered = {option: [n for n in table.names if n in names] for option, names in lists.items()}
    return ColumnOptions(**ordered, missing=missing)
