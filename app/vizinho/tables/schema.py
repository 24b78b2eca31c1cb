"""What a dataset's columns are. Appends and instances are read by it, and never change it."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import polars as pl
from pydantic import BaseModel, ConfigDict, model_validator

from vizinho.cells.missing import Missing
from vizinho.cells.numbers import DecimalMark
from vizinho.errors import InvalidInputError
from vizinho.formats import match_column, unknown_column
from vizinho.formats.names import fold, listed, quoted
from vizinho.tables.column import Column, ModelIdentity
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.vocabulary import Scaling, Task

SCHEMA_KEY = "vizinho.schema"
"""The Parquet metadata key under which an export carries its schema."""


class Schema(BaseModel):
    """Every stored column, and what each is for."""

    model_config = ConfigDict(frozen=True)

    stored: list[Column]
    """In file order, with the targets, the id and the row weight."""
    targets: dict[str, Task]
    """The columns to predict, in the user's order. There may be none."""
    id: str | None = None
    row_weight: str | None = None
    group: str | None = None
    """Rows that share a value of this column never judge each other. It is no feature."""
    time: str | None = None
    """A row is judged only by those that this column puts before it."""
    decimal: DecimalMark = "."
    """The decimal mark of the upload as a whole."""
    missing: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Format 1 had one `target` and its `task`, in the store and in Parquet exports."""
        if isinstance(fields, dict) and isinstance(target := fields.get("target"), str):
            return {"targets": {target: fields.get("task")}} | fields
        return fields

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.stored]

    @cached_property
    def columns(self) -> list[Column]:
        """All but the targets, the id and the row weight."""
        roles = {*self.targets, self.id, self.row_weight}
        return [column for column in self.stored if column.name not in roles]

    @cached_property
    def features(self) -> list[Column]:
        """The columns that count in the distance."""
        return [column for column in self.columns if column.kind != "ignored"]

    @cached_property
    def embedded(self) -> list[Column]:
        """The text columns that are compared by meaning."""
        return [column for column in self.features if column.embedded_by]

    @property
    def embedding_model(self) -> ModelIdentity | None:
        return self.embedded[0].embedded_by if self.embedded else None

    @cached_property
    def optional_feature(self) -> str | None:
        """The time, which an instance may leave out, unless there is nothing else to go on."""
        names = [column.name for column in self.features]
        return self.time if self.time in names and len(names) > 1 else None

    @property
    def default_scaling(self) -> Scaling:
        """The scaling to show for a dataset that leaves it to each kind's default."""
        return "none" if all(column.kind == "vector" for column in self.features) else "standard"

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.stored}

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.names:
            alike.setdefault(fold(name), []).append(name)
        return alike

    def match(self, name: str) -> str | None:
        """Return the stored column that `name` stands for, in a time that no width adds to."""
        return name if name in self.by_name else match_column(name, self._alike.get(fold(name), ()))

    def find_columns(self, names: list[str]) -> list[str]:
        """Return each column that is named, once. A name that is no column may be a list: a,b."""
        parts = (
            part for name in names for part in ([name] if self.match(name) else name.split(","))
        )
        return list(
            dict.fromkeys(self.match(part) or find_column(part, self.names) for part in parts)
        )

    def dtypes(self) -> pl.Schema:
        return pl.Schema({column.name: column.dtype for column in self.stored})

    def splits_more_than(self, other: "Schema") -> bool:
        """Tell whether the group or the time keeps apart rows that the other's do not."""
        return self.group not in (None, other.group) or self.time not in (None, other.time)

    def changed(self, **fields: object) -> "Schema":
        """Unlike `model_copy`, this leaves the cached properties behind."""
        return Schema(**{name: getattr(self, name) for name in Schema.model_fields} | fields)

    def completed(self, largest: Callable[[str], float], notes: Sequence[str] = ()) -> "Schema":
        """Fill in what tells the meaning of 12%, in number columns stored with no recorded unit.

        Their upload's `notes` name those that had percent signs.
        """

        def complete(column: Column) -> Column:
            if column.holds != "number" or column.unit is not None:
                return column
            if percent_note(column.name) in notes:
                return column.changed(unit="%")
            return (
                column.changed(largest=largest(column.name)) if column.largest is None else column
            )

        return self.changed(stored=list(map(complete, self.stored)))

    def cell(self, column: str, value: object) -> object:
        """Return a JSON value or a query string as that stored column would hold it."""
        stored = self.by_name[find_column(column, self.names)]
        try:
            return CellReader(stored, Missing(self.missing)).read(value)
        except CellError as error:
            raise InvalidInputError(f"Column {quoted(column)}: {error}.") from None


def no_usable_row(targets: Collection[str]) -> InvalidInputError:
    if not targets:
        return InvalidInputError("The file has no rows.")
    which = "the target" if len(targets) == 1 else "all of the targets"
    return InvalidInputError(f"No row has a value for {which} {listed(list(targets))}.")


def percent_note(name: str) -> str:
    """The wording is fixed: stored notes are recognised by it."""
    return f"In {quoted(name)}, percentages count as written: 12% is 12"


def find_column(name: str, columns: list[str]) -> str:
    """Return the column that a user means by `name`."""
    found = match_column(name, columns)
    if found is None:
        raise InvalidInputError(unknown_column(name, columns))
    return found
