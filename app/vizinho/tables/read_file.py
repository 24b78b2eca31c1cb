"""Read a file's rows by a schema: an upload, an append, or a file to score."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import polars as pl

from vizinho.cells.missing import Missing
from vizinho.cells.numbers import OTHER_MARK, DecimalMark
from vizinho.cells.quantities import TYPED_MARKS, Marks
from vizinho.errors import InvalidInputError
from vizinho.formats import LINE, Source
from vizinho.formats.names import SHOWN, listed, quoted
from vizinho.models.options import FileOptions
from vizinho.tables.column import STAND_IN, Column
from vizinho.tables.column_matcher import CellsByName, ColumnMatcher
from vizinho.tables.convert.cell_error import AmbiguousCellError, CellError
from vizinho.tables.convert.cell_reader import CellReader, trim
from vizinho.tables.convert.number_reader import ASK_DECIMAL, ambiguous_number, stated_decimal
from vizinho.tables.convert.series import read_series
from vizinho.tables.evidence import cell_refusal
from vizinho.tables.schema import Schema, no_usable_row
from vizinho.tables.strays import Strays
from vizinho.tables.written import WRITTEN, differing_text
from vizinho.vocabulary import EXACT_UP_TO, MAX_NUMBER


def read_rows(
    source: Source,
    schema: Schema,
    options: FileOptions,
    notes: list[str],
    *,
    max_number: float = MAX_NUMBER,
    skip: Collection[str] = (),
    batches: Iterable[pl.DataFrame] | None = None,
    with_text: bool = False,
) -> Iterator[pl.DataFrame]:
    """Yield batches in `schema.dtypes()`, then the columns in `skip` as they came, then LINE.

    `batches` are an upload's, from `infer_schema`. They spare a new pass over the source.
    `with_text` adds a `WRITTEN` column for each that keeps its text and has some in the batch.
    """
    matcher = ColumnMatcher(source, schema, scoring=False, skip=skip)
    reader = _FileReader(matcher, options, max_number, is_upload=batches is not None)
    for column in schema.stored:
        rounds = column.holds == "number" and (column.largest or 0) < EXACT_UP_TO
        reader.readers[column.name].keeps_digits = rounds and batches is None
    passed = [name for name in source.columns if name in skip]
    kept, left_out = 0, Counter[str]()
    lines: defaultdict[str, list[int]] = defaultdict(list)
    for batch, cells in matcher.batches(batches):
        targets: CellsByName = {}
        for name in schema.targets:
            target = targets[name] = reader.read(schema.by_name[name], cells)
            if target.has_nulls() and not reader.will_refuse:
                has_target = target.is_not_null()
                left_out[name] += target.null_count()
                lines[name].extend(cells[LINE].filter(~has_target).head(SHOWN - len(lines[name])))
                cells = {key: series.filter(has_target) for key, series in cells.items()}
                targets = {key: series.filter(has_target) for key, series in targets.items()}
                batch = batch.filter(has_target)
        typed = {
            one.name: targets[one.name] if one.name in targets else reader.read(one, cells)
            for one in schema.stored
        }
        if reader.will_refuse:
            continue
        reader.check_roles(typed, cells[LINE])
        kept += len(batch)
        for column in schema.stored if with_text else ():
            name = column.name
            if column.keeps_text and name in cells and reader.reads_as_upload(column):
                text = differing_text(cells[name], typed[name], column.decimal)
                typed |= {} if text is None else {WRITTEN + name: text}
        if len(batch):
            yield pl.DataFrame(typed | {name: batch[name] for name in (*passed, LINE)})
    reader.finish(notes)
    if not kept:
        raise no_usable_row(schema.targets)
    for name, count in left_out.items():
        rows, were, plural = ("row has", "was", "") if count == 1 else ("rows have", "were", "s")
        where = f"{source.unit}{plural} {listed(lines[name], count)}"
        notes.append(f"{count:,} {rows} no {name} and {were} left out ({where})")
    for role, absent in ("group", schema.group), ("time", schema.time):
        if absent and absent not in cells:
            notes.append(f"The file has no column {quoted(absent)}, so its rows have no {role}")


def read_features(
    source: Source,
    schema: Schema,
    options: FileOptions,
    *,
    max_number: float = MAX_NUMBER,
    also: Collection[str] = (),
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Yield each batch as it came, and its typed features, the columns in `also`, and LINE.

    A matrix of all the features stays one column, which the encoder takes in their place.
    From the first batch on, the source's dialect has the decimal mark that the file uses.
    """
    matcher = ColumnMatcher(source, schema, scoring=True, also=also)
    reader = _FileReader(matcher, options, max_number, is_upload=False)
    for batch, cells in matcher.batches():
        typed = {column.name: reader.read(column, cells) for column in matcher.columns}
        if source.dialect.delimiter:
            source.dialect = replace(source.dialect, decimal=reader.decimal)
        if not reader.will_refuse:
            yield batch, pl.DataFrame(typed | {LINE: cells[LINE]})
    reader.finish(source.notes)


class _FileReader:
    """Types one file's cells by the dataset's columns. The other rows can only refuse a cell."""

    def __init__(
        self, matcher: ColumnMatcher, options: FileOptions, max_number: float, *, is_upload: bool
    ) -> None:
        self._unit, self._delimiter = matcher.source.unit, matcher.source.dialect.delimiter
        self._schema, self._options, self._matcher = matcher.schema, options, matcher
        self._is_upload, self._strays = is_upload, Strays(self._unit)
        self._shown: dict[tuple[str, Marks], tuple[pl.Series, pl.Series]] = {}
        """The cells and lines of the first batch in which a column had these marks."""
        self.readers: dict[str, CellReader] = {}
        missing, stated = Missing(self._schema.missing), stated_decimal(options)
        for column in (*matcher.columns, *matcher.spread):
            reader = self.readers[column.name] = CellReader(column, missing, max_number)
            reader.date_format = options.date_format or reader.date_format
            if column.holds in ("number", "integer"):
                numbers = reader.numbers
                numbers.decimal = stated or (column.decimal if is_upload else None)
                numbers.thousands, numbers.delimiter = options.thousands, self._delimiter
                numbers.is_upload = is_upload
                if matcher.has_typed_points(column.name):
                    numbers.typed = TYPED_MARKS
            is_needed = column.name in (self._schema.id, self._schema.row_weight)
            if column.holds in ("number", "integer", "date") and not is_needed:
                reader.strays = []

    @property
    def decimal(self) -> DecimalMark:
        """The decimal mark of the cells read so far. With semicolons, by default the upload's."""
        shown = [marks.decimal for _, marks in self._shown if not marks.ambiguous]
        usual = self._schema.decimal if self._delimiter == ";" else "."
        return stated_decimal(self._options) or max(sorted(shown), key=shown.count, default=usual)

    @property
    def will_refuse(self) -> bool:
        """Whether the rest of the file is read only to list its strays."""
        return bool(self._strays) and self._options.strays is None

    def reads_as_upload(self, column: Column) -> bool:
        """Tell whether a column's text so far would mean the same among the upload's cells."""
        reader = self.readers[column.name]
        if column.holds == "date":
            return reader.date_format == column.date_format
        if self._is_upload or column.holds not in ("number", "integer"):
            return True
        return all(
            (reader.numbers.decimal_of(marks) if marks.ambiguous else marks.decimal)
            == column.decimal
            for marks in reader.numbers.shown
        )

    def read(self, column: Column, cells: CellsByName) -> pl.Series:
        """Return one column of a batch as it is stored."""
        name, lines = column.name, cells[LINE]
        if name not in cells:
            if column.kind == "vector":
                spread = enumerate(self._matcher.spread)
                parts = pl.DataFrame({str(at): self.read(part, cells) for at, part in spread})
                return parts.select(pl.concat_arr(pl.all()).alias("")).to_series()
            return pl.Series(dtype=column.dtype).clear(len(lines))
        reader = self.readers[name]
        try:
            typed = read_series(cells[name], reader)
        except CellError as error:
            problem = error.in_file if isinstance(error, AmbiguousCellError) else f"{error}."
            raise self._refusal(name, lines[error.row], problem) from None
        if reader.strays:
            self._strays.add(name.removesuffix(STAND_IN), reader.strays, lines)
            reader.strays.clear()
        if column.holds in ("number", "integer") and not self._is_upload:
            for marks in reader.numbers.shown:
                self._shown.setdefault((name, marks), (cells[name], lines))
        return typed

    def finish(self, notes: list[str]) -> None:
        """Refuse or note what only the whole file shows."""
        if self.will_refuse:
            raise self._strays.refusal(self._schema.targets, is_upload=self._is_upload)
        if self._strays:
            notes.append(self._strays.note())
        if not stated_decimal(self._options):
            self._refuse_doubted_numbers()

    def _refuse_doubted_numbers(self) -> None:
        """Refuse a cell like 2.125 where another, like 1,5, is not written as the upload was."""
        foreign = {
            marks.decimal: self.readers[name].numbers.shown[marks]
            for name, marks in self._shown
            if not marks.ambiguous and marks.decimal != self.readers[name].column.decimal
        }
        for (name, marks), (cells, lines) in self._shown.items():
            numbers = self.readers[name].numbers
            if (
                marks.ambiguous
                and (other := OTHER_MARK[numbers.decimal_of(marks) or "."]) in foreign
            ):
                text = numbers.shown[marks]
                row = next(at for at, cell in enumerate(cells) if text in trim(cell or ""))
                beside = (
                    f"and {quoted(foreign[other])} is not written as the dataset's numbers were"
                )
                problem = f"{quoted(text)} {ambiguous_number(marks)}, {beside}. {ASK_DECIMAL}"
                raise self._refusal(name, lines[row], problem)

    def check_roles(self, typed: CellsByName, lines: pl.Series) -> None:
        """Refuse a row with no id, or with no usable weight."""
        row_id, weight = self._schema.id, self._schema.row_weight
        if row_id and typed[row_id].has_nulls():
            line = lines.filter(typed[row_id].is_null())[0]
            raise self._refusal(row_id, line, "the id is missing. Give every row one.")
        if weight and not (usable := typed[weight].to_numpy() >= 0).all():
            line = lines[int(usable.argmin())]
            raise self._refusal(weight, line, "a row weight must be a number, zero or more.")

    def _refusal(self, name: str, line: int, problem: str) -> InvalidInputError:
        return cell_refusal(self._unit, line, name.removesuffix(STAND_IN), problem)
