"""Inferring an upload's schema from its cells."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from vizinho.cells.missing import Missing
from vizinho.cells.quantities import TYPED_MARKS
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source
from vizinho.formats.names import quoted
from vizinho.models.options import TableOptions
from vizinho.tables.column import Column
from vizinho.tables.convert.number_reader import stated_decimal
from vizinho.tables.convert.series import simplified
from vizinho.tables.infer.column_types import ColumnTyper, is_identifier_name, keeps_na
from vizinho.tables.infer.decimal_mark import file_decimal
from vizinho.tables.infer.group import guess_group, may_be_group
from vizinho.tables.infer.main_type import main_type
from vizinho.tables.infer.parse_cache import ParseCache
from vizinho.tables.infer.profile import Profile
from vizinho.tables.infer.review import MOSTLY_DIFFERS, check_split, review_features
from vizinho.tables.infer.roles import THE_GROUP, assign_roles, exported_feature, exported_schema
from vizinho.tables.infer.target import are_plain_integers, is_padded, target_column
from vizinho.tables.schema import Schema, no_usable_row
from vizinho.tables.written import differing_text, may_be_codes
from vizinho.vocabulary import Task

# In fewer rows, the values of a real category may all differ too.
_ENOUGH_ROWS = 20
# Holds 1,000,000 × 16 parsed numbers three times over. A server passes a share of its budget.
_CACHE_BYTES = 384 << 20
_COUNTER = re.compile(r"unnamed: \d+|__index_level_\d+__|index|rownames|row_?(number|num|no)")


def infer_schema(
    source: Source,
    options: TableOptions,
    *,
    room: int = _CACHE_BYTES,
    settled: Schema | None = None,
) -> tuple[Schema, list[str], Iterator[pl.DataFrame]]:
    """Return the schema, a note for each guess, and the source's batches for `read_rows`.

    A text file whose parsed cells fit in `room` bytes is not parsed again for those batches.
    The source's own notes are not among the notes. The columns of `settled` stay as they are.
    """
    cache = ParseCache(source, 0 if source.typed else room)
    inference = _SchemaInference(source, options, cache, settled)
    schema = inference.schema()
    return schema, inference.typer.notes, cache.second_pass(schema, inference.profiles)


class _SchemaInference:
    """A file that has been profiled in one pass."""

    def __init__(
        self, source: Source, options: TableOptions, cache: ParseCache, settled: Schema | None
    ) -> None:
        self.source, self.options = source, options
        self.settled = settled.by_name if settled else {}
        self.settled_tasks = settled.targets if settled else {}
        self.export = exported_schema(source)
        self.roles = assign_roles(source, options, self.export)
        self.markers = options.missing or (self.export.missing if self.export else [])
        missing = Missing(self.markers)
        self.profiles = {name: Profile(name, options, missing) for name in source.columns}
        for name in source.typed_points:
            self.profiles[name].numbers.marks.typed = TYPED_MARKS
        self.counters = {name for name in source.columns if _COUNTER.fullmatch(name.lower())}
        """The columns that are headed as a data frame heads its row numbers."""
        if source.has_header and source.columns[0] in source.unnamed:
            self.counters.add(source.columns[0])
        self.rows = 0
        self.dtypes = pl.Schema()
        self.padded: set[str] = set()
        self.may_be_codes: dict[str, bool] = {}
        self.distinct = self._profile(cache)
        tallies = [
            (profile.numbers.marks, profile.counts["number"])
            for profile in self.profiles.values()
            if profile.numbers.marks.first and main_type(profile) == "number"
        ]
        stated, commas = stated_decimal(options), any(marks.proofs(",") for marks, _ in tallies)
        is_comma_file = settled and settled.decimal == ","
        decimal = stated or ("," if is_comma_file else file_decimal(tallies))
        self.typer = ColumnTyper(source.unit, source.dialect.delimiter, stated, decimal, commas)

    def _profile(self, cache: ParseCache) -> dict[str, pl.Series]:
        """Count every column, and return the distinct cells of the few that need a closer look."""
        roles = self.roles
        closer = {*roles.targets, roles.id, roles.group, *self.counters}
        kept: dict[str, list[pl.Series]] = {
            name: []
            for name in self.profiles
            if name in closer or is_identifier_name(name) or may_be_group(name)
        }
        verbatim = {*kept, *roles.categorical, *roles.text, *filter(roles.left_out, self.profiles)}
        parsable = [profile for name, profile in self.profiles.items() if name not in verbatim]
        for batch in cache.first_pass(parsable):
            for target in (name for name in roles.targets if batch[name].has_nulls()):
                blank = simplified(batch[target]).is_null()
                cache.keep(batch.filter(blank), {})
                batch = batch.filter(~blank)
            self.rows += batch.height
            self.dtypes = self.dtypes or batch.schema
            lines, parsed = batch[LINE], {}
            for (name, profile), column in zip(self.profiles.items(), batch, strict=False):
                cells = simplified(column)
                numbers = profile.add(cells, lines)
                self._judge_codes(name, cells)
                if not (
                    numbers is None or name in verbatim or self._needs_text(name, cells, numbers)
                ):
                    parsed[name] = numbers
                if name in kept:
                    kept[name].append(cells.clear() if cells.dtype.is_nested() else cells.unique())
                if roles.left_out(name) and is_padded(cells):
                    self.padded.add(name)
            cache.keep(batch, parsed)
        if not self.rows:
            raise no_usable_row(roles.targets)
        return {
            name: pl.concat(map(pl.Series.to_frame, parts), how="vertical_relaxed")[""].unique()
            for name, parts in kept.items()
        }

    def _judge_codes(self, name: str, cells: pl.Series) -> None:
        if name not in self.may_be_codes and len(cells):
            is_gone = cells.dtype.is_float() and not self.source.typed
            self.may_be_codes[name] = not is_gone and may_be_codes(cells, len(self.profiles))

    def _needs_text(self, name: str, cells: pl.Series, numbers: pl.Series) -> bool:
        """Tell whether a batch's numbers leave out a spelling that their column is to keep."""
        if numbers is cells or not self.may_be_codes.get(name):
            return False
        return differing_text(cells, numbers) is not None

    def _stored(self, column: Column) -> Column:
        may_be = self.may_be_codes[column.name] and column.holds != "vector"
        keeps_text = may_be or column.dtype == pl.String
        return self.settled.get(column.name) or column.changed(keeps_text=keeps_text)

    def schema(self) -> Schema:
        roles, export = self.roles, self.export
        targets = {name: self._target(name) for name in roles.targets}
        others = [profile for name, profile in self.profiles.items() if name not in roles.special]
        columns = {profile.name: self._feature(profile) for profile in others}
        if group := self._guessed_group(columns, targets):
            roles = self.roles = replace(roles, group=group)
            columns[group] = self._feature(self.profiles[group])
        columns = self._with_text(columns)
        for name, column in columns.items():
            if column.holds in ("category", "text") and keeps_na(self.profiles[name]):
                columns[name] = column.changed(keeps_na=True)
        self.typer.notes += review_features(list(columns.values()), self.profiles, self.rows)
        columns |= {name: column for name, (column, _) in targets.items()}
        if roles.id:
            columns[roles.id] = self._id(roles.id)
        if roles.row_weight:
            weights = self.profiles[roles.row_weight]
            exported = (
                self._exported(weights.name)
                if export and export.row_weight == weights.name
                else None
            )
            known = self.settled.get(weights.name) or exported
            columns[weights.name] = known or self.typer.number(weights)
        check_split(roles, columns, self.profiles)
        schema = Schema(
            stored=[self._stored(columns[name]) for name in self.profiles],
            targets={name: task for name, (_, task) in targets.items()},
            id=roles.id,
            row_weight=roles.row_weight,
            group=roles.group,
            time=roles.time,
            decimal=export.decimal if export else self.typer.decimal or ".",
            missing=self.markers,
        )
        return schema.completed(lambda name: self.profiles[name].numbers.largest(""))

    def _exported(self, name: str, *holds: str) -> Column | None:
        """Return the export's column if it holds numbers, or one of `holds`, and fits the file."""
        column = self.export.by_name.get(name) if self.export else None
        fits = (
            column
            and column.holds in ("number", "integer", *holds)
            and column.dtype == self.dtypes[name]
        )
        return column if fits else None

    def _target(self, name: str) -> tuple[Column, Task]:
        if name in self.settled:
            return self.settled[name], self.settled_tasks[name]
        task = self.roles.targets[name]
        exported_task = self.export.targets.get(name) if self.export else None
        if exported_task and task in (None, exported_task):
            labels = ("boolean", "label") if exported_task == "classification" else ()
            if column := self._exported(name, *labels):
                return column, exported_task
        profile, cells = self.profiles[name], self.distinct[name]
        return target_column(profile, cells, self.typer, task=task, typed=self.source.typed)

    def _id(self, name: str) -> Column:
        cells = self.distinct[name]
        if cells.dtype.is_nested():
            raise InvalidInputError(f"The id {quoted(name)} must hold a number or a text per row.")
        strings = self.source.typed and cells.dtype == pl.String
        integers = not strings and are_plain_integers(cells)
        return Column(name=name, kind="ignored", holds="integer" if integers else "label")

    def _feature(self, profile: Profile) -> Column:
        name, roles = profile.name, self.roles
        if name in self.settled:
            return self.settled[name]
        exported = exported_feature(self.export, name, self.dtypes[name])
        if exported and exported.reason == THE_GROUP and name != roles.group:
            exported = None
        if reason := roles.left_out(name):
            if name == roles.time:
                return (exported or self.typer.column(profile)).ignored(reason)
            if name in self.padded:
                return Column.unused(name, reason)
            return (exported or self.typer.ignored_column(profile, reason)).ignored(reason)
        if name in roles.text:
            return Column(name=name, kind="text", holds="text")
        if name in roles.categorical:
            flags = profile.is_all("flag")
            return Column(name=name, kind="category", holds="flag" if flags else "category")
        if exported and name == roles.group:
            return exported.ignored(exported.reason or THE_GROUP)
        if exported and not (exported.kind == "ignored" and roles.chosen(name)):
            return exported
        if not roles.chosen(name) and (reason := self._identifier_reason(profile)):
            integers = are_plain_integers(self.distinct[name])
            return Column.unused(name, reason, "integer" if integers else "text")
        if name == roles.group:
            if is_padded(self.distinct[name]):
                return Column.unused(name, THE_GROUP)
            return self.typer.ignored_column(profile, THE_GROUP)
        column = self.typer.column(profile)
        if column.holds == "category" and profile.mostly_differs and self.rows >= _ENOUGH_ROWS:
            text = Column(name=name, kind="text", holds="text")
            return text if roles.chosen(name) else text.ignored(MOSTLY_DIFFERS)
        return column

    def _identifier_reason(self, profile: Profile) -> str | None:
        name = profile.name
        if is_identifier_name(name) and profile.filled:
            repeats = 2 * self.distinct[name].n_unique() <= profile.filled
            return "an identifier" if main_type(profile) == "number" or not repeats else None
        if name in self.counters and profile.filled:
            cells = self.distinct[name]
            # Stacked frames repeat their row numbers, but an "index" that repeats is a measure.
            counts = name.lower() != "index" or cells.n_unique() == self.rows
            return "a row counter" if counts and are_plain_integers(cells) else None
        return None

    def _guessed_group(
        self, columns: dict[str, Column], targets: dict[str, tuple[Column, Task]]
    ) -> str | None:
        if self.options.group is not None or self.export or not targets:
            return None
        usable = {
            name
            for name, one in columns.items()
            if one.kind != "ignored" or one.reason == MOSTLY_DIFFERS
        }
        candidates = {
            self.profiles[name]: self.distinct[name]
            for name in filter(may_be_group, columns)
            if not self.roles.chosen(name) and name != self.roles.time and usable != {name}
        }
        classified = [name for name, (_, task) in targets.items() if task == "classification"]
        return guess_group(
            candidates, max((self.distinct[n].count() for n in classified), default=0)
        )

    def _with_text(self, columns: dict[str, Column]) -> dict[str, Column]:
        """Read free text as such where it is all there is to go on."""

        def is_text(column: Column) -> bool:
            profile = self.profiles[column.name]
            if self.export or column.name in self.roles.categorical or column.name in self.settled:
                return False
            varied = profile.mostly_differs or len(profile.words) > _ENOUGH_ROWS
            prose = column.holds == "category" and profile.is_prose and varied
            return prose or column.reason == MOSTLY_DIFFERS

        texts = {name for name, column in columns.items() if is_text(column)}
        used = {name for name, column in columns.items() if column.kind != "ignored"}
        if not all(self.profiles[name].is_constant for name in used - texts):
            return columns
        return columns | {name: Column(name=name, kind="text", holds="text") for name in texts}
