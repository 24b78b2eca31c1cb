"""One stored column, and all that fixes how its cells are read."""

from typing import Literal, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, model_validator

from vizinho.cells.dates import POSIX_LAST_YEAR
from vizinho.cells.numbers import DecimalMark
from vizinho.vocabulary import Kind

STAND_IN = "\0"
"""Ends the name of a column that is part of a stored vector, or all the features in one."""

# "flag" is a true/false category; "label" is text in which only a blank is missing.
Holds = Literal[
    "number", "integer", "boolean", "flag", "category", "label", "text", "date", "vector"
]

_KINDS = {"integer": "number", "boolean": "category", "flag": "category", "label": "category"}
_DTYPES: dict[Holds, pl.DataType] = {
    "number": pl.Float64(),
    "integer": pl.Int64(),
    "boolean": pl.Boolean(),
    "date": pl.Datetime("us"),
}


class ModelIdentity(BaseModel):
    """An embedding model. Vectors can be compared only if they have the same `digest`."""

    model_config = ConfigDict(frozen=True)

    name: str
    digest: str
    size: int
    """The length of its vectors."""


class Column(BaseModel):
    """`kind` is the column's part in the distance; `holds` is what its cells are."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: Kind
    holds: Holds
    reason: str | None = None
    """Why it is ignored."""
    decimal: DecimalMark = "."
    grouped: bool = False
    """Whether the upload wrote points between thousands."""
    date_format: str | None = None
    """Set only where the upload showed, or said, whether the day or the month comes first."""
    last_year: int = Field(POSIX_LAST_YEAR, ge=100, le=9999)
    """A two-digit year is one of the hundred up to this."""
    unit: str | None = None
    """What the numbers count: empty for plain ones, and None where it was not recorded."""
    largest: float | None = None
    """The size of the upload's largest plain number, which tells what 12% is among them."""
    is_time: bool = False
    """Whether the numbers are the seconds of times such as 06:30 or 1h 25m."""
    minutes_first: bool = False
    """Whether 45:30 is minutes and seconds."""
    keeps_na: bool = False
    """Whether NA is a code, as it is beside EU."""
    size: int = Field(1, ge=1, lt=2**31)
    """The length of a vector."""
    keeps_text: bool = False
    """Whether each cell that its value does not spell is stored as written, too."""
    read_as: "Column | None" = None
    """What it was before a correction, if the text was gone. Later cells count by such values."""
    embedded_by: ModelIdentity | None = Field(None, exclude_if=lambda model: model is None)
    """The model whose vectors are stored beside a text column, under `vectors_key`."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        usable = self.kind == "ignored" or _KINDS.get(self.holds, self.holds) == self.kind
        if not usable or (self.size > 1 and self.holds != "vector"):
            raise ValueError(f"a {self.kind} column cannot hold {self.size} × {self.holds}")
        if self.embedded_by and self.kind != "text":
            raise ValueError(f"a {self.kind} column cannot be embedded")
        return self

    @classmethod
    def unused(cls, name: str, reason: str, holds: Holds = "text") -> Self:
        return cls(name=name, kind="ignored", holds=holds, reason=reason)

    @property
    def dtype(self) -> pl.DataType:
        """The stored type. Dates are in UTC, and carry no zone."""
        if self.holds == "vector":
            return pl.Array(pl.Float64, self.size)
        return _DTYPES.get(self.holds, pl.String())

    @property
    def vectors_key(self) -> str:
        """No header can spell it."""
        return f"\0vectors:{self.name}"

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def ignored(self, reason: str) -> Self:
        """Return this column, stored but left out of the distance."""
        return self.changed(kind="ignored", reason=reason, embedded_by=None)
