"""Tell an upload's schema from its cells."""

from collections import Counter

import polars as pl

from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source
from vizinho.formats.names import SHOWN, listed, quoted
from vizinho.models.options import TableOptions
from vizinho.tables.cells.missing import Missing
from vizinho.tables.cells.separators import file_decimal, stated_decimal
from vizinho.tables.cells.series import simplified
from vizinho.tables.column import Column
from vizinho.tables.infer.kinds import Judge, main_sort, names_counter, names_identifier
from vizinho.tables.infer.replay import Replay
from vizinho.tables.infer.roles import Roles, assign_roles, exported_feature, exported_schema
from vizinho.tables.infer.survey import Survey
from vizinho.tables.infer.target import are_plain_integers, is_padded, target_column
from vizinho.tables.schema import Schema
from vizinho.vocabulary import Task

_ENOUGH_ROWS = 20
_REPLAY_BYTES = 384 << 20
_MOSTLY_DIFFERS = "text in which most values differ"


def infer_schema(
    source: Source, options: TableOptions, *, room: int = _REPLAY_BYTES
) -> tuple[Schema, list[str]]:
    """Return the schema, and a note for each guess. The source's own notes are not among them.

    A text file whose parsed cells fit in `room` bytes is not parsed again on its next pass.
    """
    replay = Replay(source, 0 if source.typed else room)
    upload = _Upload(source, options, replay)
    schema = upload.schema()
    replay.hand_over(schema)
    return schema, upload.judge.notes


class _Upload:
    """A file that has been surveyed in one pass."""

    def __init__(self, source: Source, options: TableOptions, replay: Replay) -> None:
        self.source, self.options = source, options
        self.export = exported_schema(source)
        self.roles: Roles = assign_roles(source, options, self.export)
        self.markers = options.missing or (self.export.missing if self.export else [])
        self.missing = Missing(self.markers)
        self.surveys = {name: Survey(name, options, self.missing) for name in source.columns}
        self.rows = 0
        self.dtypes = pl.Schema()
        self.padded: set[str] = set()
        self.distinct = self._survey(replay)
        numeric = (one for one in self.surveys.values() if main_sort(one) == "number")
        decimal = stated_decimal(options) or file_decimal(one.separators.proven for one in numeric)
        self.judge = Judge(source.unit, source.dialect.delimiter, decimal)

    def _survey(self, replay: Replay) -> dict[str, pl.Series]:
        """Count every column, and return the distinct cells of the few that need a closer look."""
        roles = self.roles
        kept: dict[str, list[pl.Series]] = {
            name: []
            for name in self.surveys
            if name in (roles.target, roles.id) or names_identifier(name) or self._may_count(name)
        }
        verbatim = {*kept, *roles.categorical, *roles.text, *filter(roles.left_out, self.surveys)}
        for batch in replay.first_pass(
            [s for s in self.surveys.values() if s.name not in verbatim]
        ):
            if batch[roles.target].has_nulls():
                blank = simplified(batch[roles.target]).is_null()
                replay.keep(batch.filter(blank), {})
                batch = batch.filter(~blank)
            self.rows += batch.height
            self.dtypes = self.dtypes or batch.schema
            lines, parsed = batch[LINE], {}
            for (name, survey), column in zip(self.surveys.items(), batch, strict=False):
                cells = simplified(column)
                if (numbers := survey.add(cells, lines)) is not None and name not in verbatim:
                    parsed[name] = numbers
                if name in kept:
                    kept[name].append(cells.clear() if cells.dtype.is_nested() else cells.unique())
                if roles.left_out(name) and is_padded(cells):
                    self.padded.add(name)
            replay.keep(batch, parsed)
        if not self.rows:
            raise InvalidInputError(f"No row has a value for the target {quoted(roles.target)}.")
        return {
            name: pl.concat(map(pl.Series.to_frame, parts), how="vertical_relaxed")[""].unique()
            for name, parts in kept.items()
        }

    def _may_count(self, name: str) -> bool:
        unnamed = name in self.source.unnamed and self.source.has_header
        return names_counter(name) or (unnamed and name == self.source.columns[0])

    def schema(self) -> Schema:
        """Decide every column."""
        roles, export = self.roles, self.export
        target, task = self._target()
        others = [survey for name, survey in self.surveys.items() if name not in roles.special]
        columns = self._with_text({survey.name: self._feature(survey) for survey in others})
        self._review(list(columns.values()))
        columns[target.name] = target
        if roles.id:
            columns[roles.id] = self._id(roles.id)
        if roles.row_weight:
            weights = self.surveys[roles.row_weight]
            self.judge.refuse_strays(weights, "number", "another row_weight")
            exported = self._exported(weights.name, export.row_weight if export else None)
            columns[weights.name] = exported or self.judge.number(weights)
        return Schema(
            stored=[columns[name] for name in self.surveys],
            target=target.name,
            task=task,
            id=roles.id,
            row_weight=roles.row_weight,
            decimal=export.decimal if export else self.judge.decimal or ".",
            missing=self.markers,
        )

    def _exported(self, name: str, role: str | None, *holds: str) -> Column | None:
        """Return the export's column if it had this same role, and fits it and the file."""
        column = self.export.by_name.get(name) if self.export and name == role else None
        fits = column and column.holds in ("number", *holds) and column.dtype == self.dtypes[name]
        return column if fits else None

    def _target(self) -> tuple[Column, Task]:
        name, export = self.roles.target, self.export
        task = self.options.task or ("classification" if name in self.roles.categorical else None)
        if export and task in (None, export.task):
            labels = ("integer", "boolean", "label") if export.task == "classification" else ()
            if column := self._exported(name, export.target, *labels):
                return column, export.task
        return target_column(
            self.surveys[name],
            self.distinct[name],
            self.judge,
            self.missing,
            task=task,
            typed=self.source.typed,
            thousands=self.options.thousands,
        )

    def _id(self, name: str) -> Column:
        cells = self.distinct[name]
        if cells.dtype.is_nested():
            raise InvalidInputError(f"The id {quoted(name)} must hold a number or a text per row.")
        integers = are_plain_integers(cells) and not (
            self.source.typed and cells.dtype == pl.String
        )
        return Column(name=name, kind="ignored", holds="integer" if integers else "label")

    def _feature(self, survey: Survey) -> Column:
        name, roles = survey.name, self.roles
        exported = exported_feature(self.export, name, self.dtypes[name])
        if reason := roles.left_out(name):
            if name in self.padded:
                return Column(name=name, kind="ignored", holds="text", reason=reason)
            return (exported or self.judge.bystander(survey, reason)).ignored(reason)
        if name in roles.text:
            return Column(name=name, kind="text", holds="text")
        if name in roles.categorical:
            flags = survey.counts["flag"] == survey.filled > 0
            return Column(name=name, kind="category", holds="flag" if flags else "category")
        if exported and not (exported.kind == "ignored" and roles.chosen(name)):
            return exported
        if not roles.chosen(name) and (reason := self._identifies(survey)):
            integers = are_plain_integers(self.distinct[name])
            holds = "integer" if integers else "text"
            return Column(name=name, kind="ignored", holds=holds, reason=reason)
        column = self.judge.column(survey)
        if column.holds == "category" and survey.mostly_differs and self.rows >= _ENOUGH_ROWS:
            text = Column(name=name, kind="text", holds="text")
            return text if roles.chosen(name) else text.ignored(_MOSTLY_DIFFERS)
        return column

    def _identifies(self, survey: Survey) -> str | None:
        name = survey.name
        if names_identifier(name) and survey.filled:
            repeats = 2 * self.distinct[name].n_unique() <= survey.filled
            return "an identifier" if main_sort(survey) == "number" or not repeats else None
        if self._may_count(name):
            cells = self.distinct[name]
            # Stacked frames repeat their row numbers, but an "index" that repeats is a measure.
            counts = name.lower() != "index" or cells.n_unique() == self.rows
            return (
                "a row counter" if counts and survey.filled and are_plain_integers(cells) else None
            )
        return None

    def _with_text(self, columns: dict[str, Column]) -> dict[str, Column]:
        """Read free text as such where it is all there is to go on."""

        def is_text(column: Column) -> bool:
            survey = self.surveys[column.name]
            if self.export or column.name in self.roles.categorical:
                return False
            varied = survey.mostly_differs or len(survey.words) > _ENOUGH_ROWS
            prose = column.holds == "category" and survey.is_prose and varied
            return prose or column.reason == _MOSTLY_DIFFERS

        texts = {name for name, column in columns.items() if is_text(column)}
        for name, column in columns.items():
            if (
                column.kind != "ignored"
                and name not in texts
                and not self.surveys[name].is_constant
            ):
                return columns
        return columns | {name: Column(name=name, kind="text", holds="text") for name in texts}

    def _review(self, columns: list[Column]) -> None:
        """Refuse a table with nothing to go on, and note what a user may not expect."""
        if all(column.kind == "ignored" for column in columns):
            why = "; ".join(f"{quoted(one.name)} is ignored: {one.reason}" for one in columns[:10])
            raise InvalidInputError(
                f"There is no usable feature ({why or 'the target is the only column'}). "
                "Add a column, or name one in features."
            )
        notes = self.judge.notes
        for column in columns:
            survey, name = self.surveys[column.name], quoted(column.name)
            if column.reason == _MOSTLY_DIFFERS:
                notes.append(f"{name} is ignored as {column.reason}; text={column.name} uses it")
            if column.kind == "category" or column.reason == _MOSTLY_DIFFERS:
                notes += self._doubts(survey)
            gaps = self.rows - survey.filled - survey.nones * (column.holds in ("category", "text"))
            if column.kind != "ignored" and 5 * gaps > self.rows:
                notes.append(f"{name} is missing in {gaps / self.rows:.0%} of the rows")

    def _doubts(self, survey: Survey) -> list[str]:
        name, doubts = quoted(survey.name), []
        if 0 < len(survey.stray_kinds) <= SHOWN and 2 * survey.counts["number"] > survey.filled:
            doubts.append(
                f"{name} holds numbers, but too often {listed(sorted(survey.stray_kinds))} to be "
                "read as such; name in missing whatever stands for no value"
            )
        if not survey.mostly_differs and survey.counts["flag"] < survey.filled:
            spellings = Counter(word.casefold() for word in survey.words)
            if twins := [word for word in survey.words if spellings[word.casefold()] > 1]:
                twins.sort(key=lambda word: (word.casefold(), word))
                doubts.append(f"In {name}, letter case tells categories apart: {listed(twins)}")
        return doubts
