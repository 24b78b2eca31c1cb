"""What the options, or an export's own schema, say that each column is for."""

from dataclasses import dataclass

import polars as pl
from pydantic import ValidationError

from vizinho.errors import InvalidInputError
from vizinho.formats import Source, match_column
from vizinho.formats.names import listed, quoted
from vizinho.models.options import TableOptions
from vizinho.tables.column import Column
from vizinho.tables.schema import SCHEMA_KEY, Schema, find_column

# The wording is fixed: a stored dataset's options are recognised by it.
IN_IGNORE, NOT_IN_FEATURES = "named in ignore", "not named in features"


@dataclass(frozen=True)
class Roles:
    """The columns that the options name, as the file spells them."""

    target: str
    id: str | None
    row_weight: str | None
    features: frozenset[str]
    ignore: frozenset[str]
    categorical: frozenset[str]
    text: frozenset[str]
    embed: frozenset[str]
    """Those of `text` that are compared by meaning."""

    @property
    def special(self) -> tuple[str | None, ...]:
        """The columns that can be no features."""
        return self.target, self.id, self.row_weight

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
    if export is None or column is None or name in (export.target, export.id, export.row_weight):
        return None
    usable = column.kind != "category" or column.holds in ("category", "flag")
    return column if usable and column.dtype == dtype else None


def assign_roles(source: Source, options: TableOptions, export: Schema | None) -> Roles:
    """Match each name in the options to a column, and refuse options that clash."""
    columns = source.columns

    def every(names: list[str]) -> frozenset[str]:
        # A name with no column of its own may be a list: ignore=a,b.
        split = ([name] if match_column(name, columns) else name.split(",") for name in names)
        return frozenset(find_column(name, columns) for parts in split for name in parts)

    target = options.target or (export.target if export else None)
    if source.raw_vectors and "target" in columns and target in (None, "-1", "targets"):
        target = "target"
    if target is None:
        raise InvalidInputError(
            "Name the column to predict with target=COLUMN (target=-1 is the last). "
            f"The columns are {listed(columns, most=100)}."
        )
    target = columns[-1] if target == "-1" and "-1" not in columns else find_column(target, columns)
    features, ignore = every(options.features), every(options.ignore)
    categorical, embed = every(options.categorical), every(options.embed)
    text = every(options.text) | embed
    given = [name and find_column(name, columns) for name in (options.id, options.row_weight)]
    taken = {target, *given, *features, *ignore, *categorical, *text}
    implied = (
        (export.id, export.row_weight) if export else ("id" if source.raw_vectors else None, None)
    )
    row_id, row_weight = (
        name or (hint if hint in columns and hint not in taken else None)
        for name, hint in zip(given, implied, strict=True)
    )
    _refuse_clashes(
        {"target": {target}, "id": {row_id}, "row_weight": {row_weight}, "features": {*features}},
        {"target": {target}, "id": {row_id}, "row_weight": {row_weight}, "embed": {*embed}},
        {"ignore": {*ignore}, "categorical": {*categorical}, "embed": {*embed}},
        {"target": {target}, "text": {*text}},
        {"target": {target}, "ignore": {*ignore}},
        {"ignore": {*ignore}, "features": {*features}},
        {"ignore": {*ignore}, "categorical": {*categorical}, "text": {*text}},
    )
    nominal = source.nominal - ignore - text
    categorical |= nominal & {target, *features} if features else nominal
    return Roles(target, row_id, row_weight, features, ignore, categorical, text, embed)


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
