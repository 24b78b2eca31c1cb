"""What a PATCH can correct in a dataset with no rows: the group and the time need no cells."""

from vizinho.cells.missing import Missing
from vizinho.errors import InvalidInputError
from vizinho.formats import Source
from vizinho.models.options import TableOptions
from vizinho.tables import Column, Schema
from vizinho.tables.infer.profile import Profile
from vizinho.tables.infer.review import check_split, require_feature
from vizinho.tables.infer.roles import THE_GROUP, assign_roles


def with_split(old: Schema, source: Source, options: TableOptions, concerned: set[str]) -> Schema:
    """Return the schema with the options' group and time. Refuse what only cells could tell."""
    roles = assign_roles(source, options, None)
    groups = {name for name in (old.group, roles.group) if name and not roles.chosen(name)}
    if concerned - groups or ([*roles.targets], options.missing) != ([*old.targets], old.missing):
        raise InvalidInputError(
            "A dataset with no rows has no cells to read. Append some first, or upload it again."
        )

    def regrouped(column: Column) -> Column:
        if column.name not in concerned:
            return column
        return column.ignored(THE_GROUP if column.name == roles.group else "an earlier group")

    table = old.changed(stored=list(map(regrouped, old.stored)), group=roles.group, time=roles.time)
    require_feature(table.columns)
    check_split(roles, table.by_name, {name: Profile(name, options, Missing()) for name in groups})
    return table
