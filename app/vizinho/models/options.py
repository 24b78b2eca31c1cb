"""The bases of every model, and the options that say how a file is read."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator
from pydantic_core import PydanticCustomError

from vizinho.vocabulary import DatasetTask


def _flag_or_names(given: object) -> object:
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list) and len(names) == 1 and str(names[0]).lower() in _FLAGS:
        return _FLAGS[str(names[0]).lower()]
    return names


_FLAGS = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(
    ("false", "0", "no", "off"), False
)
FlagOrColumns = Annotated[bool | list[str], BeforeValidator(_flag_or_names)]
"""True, false or some columns, in a query or a form, where all three come as text."""


def described_as(expected: str) -> WrapValidator:
    """Give one error at the field itself, where pydantic gives one for each part of its type."""

    def validate(given: object, check: Callable[[object], object]) -> object:
        try:
            return check(given)
        except ValidationError:
            raise PydanticCustomError("wrong_value", f"Input should be {expected}") from None

    return WrapValidator(validate)


A_TASK = described_as("'classification', 'regression' or 'none'")


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else [] if given is None else given


class Strict(BaseModel):
    """Refuses unknown fields, so that a typo never runs on a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class ResponseModel(BaseModel):
    """What the server sends. A client keeps working when a later server adds fields."""

    # Built on first use, since a command needs one or two and would wait for all.
    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class CellOptions(Strict):
    """How numbers and dates are written. All are detected; these settle ambiguous cells."""

    decimal: str | None = Field(None, pattern=r"^[.,]$")
    """The decimal mark."""
    thousands: str | None = Field(None, max_length=1)
    """The mark between thousands; empty for none."""
    date_format: str | None = None
    """A strftime pattern, such as `%d/%m/%Y`."""
    strays: Literal["missing"] | None = None
    """With `missing`, a cell that does not fit its number or date column counts as missing."""


class FileOptions(CellOptions):
    """How a file is written. All are detected; these settle an ambiguous file."""

    delimiter: str | None = None
    """The character between cells, or `tab` or `space`."""
    header: bool | None = None
    """Whether the first row names the columns."""
    encoding: str | None = None
    """The text encoding, such as `cp1252`."""
    sheet: str | None = None
    """The workbook sheet to read; by default the first table that has the columns named."""
    skip: int | None = Field(None, ge=0, lt=2**31)
    """The table starts after this many lines."""


class TableOptions(FileOptions):
    """What the columns of an uploaded table are for."""

    target: Annotated[list[str], BeforeValidator(_as_list)] = []
    """The columns to predict; `-1` is the last. Raw vectors need none."""
    task: Annotated[list[DatasetTask], BeforeValidator(_as_list), A_TASK] = []
    """Inferred. Give one for all targets or one for each; `none` for a dataset with no target."""
    id: str | None = None
    """The column that identifies a row. Without it rows are numbered from 0."""
    row_weight: str | None = None
    """A column of non-negative numbers: how much each row's vote counts."""
    group: str | None = None
    """Rows that share a value never judge each other. Inferred; empty for none."""
    time: str | None = None
    """A date or number column: a row is judged only by earlier ones."""
    features: list[str] = []
    """Use only these columns. Here and in the next lists, a pattern such as `WAP*` will do."""
    ignore: list[str] = []
    """Store these columns, but leave them out of the distance."""
    categorical: list[str] = []
    """Read these columns as categories."""
    text: list[str] = []
    """Read these columns as free text."""
    embed: list[str] = []
    """Compare these text columns by meaning, through the server's `embedding_model`."""
    missing: list[str] = []
    """Further markers for a missing value, such as `-200`."""
