"""The columns whose values go back to the user as they came: the target and the id."""

import math

import polars as pl

from vizinho.cells.units import is_currency
from vizinho.errors import InvalidInputError
from vizinho.formats.names import quoted
from vizinho.tables.column import Column, Holds
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import LIST_OF_TEXTS, PADDED, CellReader
from vizinho.tables.convert.series import read_series
from vizinho.tables.infer.column_types import ColumnTyper
from vizinho.tables.infer.decimal_mark import are_odd
from vizinho.tables.infer.main_type import main_type
from vizinho.tables.infer.profile import Profile
from vizinho.vocabulary import Task

# Judgements for a target of whole numbers: classes are few, and each comes up several times.
_MOST_CLASSES = 20
_ROWS_PER_CLASS = 5
_NUMBER_LIST = r"^\s*(\[\s*(-?[0-9.]+([,\s]+-?[0-9.]+)*)?\s*\])?\s*$"


def is_padded(cells: pl.Series) -> bool:
    """Tell whether some cell is like 007, which a number would not give back."""
    return cells.dtype == pl.String and cells.str.contains(PADDED).any()


def are_plain_integers(cells: pl.Series) -> bool:
    """Tell whether Int64 holds every one of these cells as it was written."""
    cells = cells.drop_nulls()
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().str.strip_suffix(".0")
    elif not cells.dtype.is_numeric():
        return False
    return cells.cast(pl.Int64, strict=False).cast(cells.dtype).eq_missing(cells).all()


def target_column(
    profile: Profile, cells: pl.Series, typer: ColumnTyper, *, task: Task | None, typed: bool
) -> tuple[Column, Task]:
    """Return how the target is stored, and the task. `cells` are its distinct ones."""
    name = quoted(profile.name)

    def classes(holds: Holds) -> tuple[Column, Task]:
        return Column(name=profile.name, kind="category", holds=holds), "classification"

    if cells.dtype.is_nested() or _are_lists(cells):
        raise InvalidInputError(f"The target {name} must hold one label or number in each row.")
    unit = profile.numbers.column_unit.unit
    is_measure = bool(unit.key) and unit.key != "%" and not is_currency(unit.text)
    if task != "regression":
        if profile.is_all("flag"):
            return classes("boolean")
        if main_type(profile) != "number" or (task and (profile.strays or is_measure)):
            return classes("label")
        if cells.dtype in (pl.String, pl.Time) and _are_levels(profile, is_measure):
            return classes("label")
        if not unit.key and _are_labels(profile, cells, typed):
            return classes("label")
    if cells.dtype == pl.Datetime:
        raise InvalidInputError(f"The target {name} holds dates, but regression needs numbers.")
    column = typer.number(profile)
    if task == "regression" or is_measure:
        return column, "regression"

    def values(holds: Holds) -> pl.Series:
        reader = CellReader(column.changed(holds=holds), profile.missing, math.inf)
        reader.numbers.decimal, reader.numbers.thousands = column.decimal, profile.thousands
        reader.strays = []  # They are listed with the others, when the rows are read.
        spelled = cells.str.strip_chars().unique() if cells.dtype == pl.String else cells.unique()
        return read_series(spelled, reader).drop_nulls()

    try:
        numbers = values("number")
    except CellError:
        return column, task or "regression"  # Reading the rows names its line.
    fractions = numbers.filter(numbers != numbers.floor())
    if task and fractions.is_duplicated().any():
        return classes("label")  # Codes such as 1.1 and 1.10, which as numbers would be one class.
    if len(fractions) or not numbers.is_finite().all():
        return column, task or "regression"
    try:
        integers = values("integer").unique()
    except CellError:
        rounded = cells.dtype.is_float() or cells.cast(pl.String).str.contains("[eE.]").any()
        return (column, task or "regression") if rounded else classes("label")
    if task is None:
        task = _task_of_integers(name, integers, profile.filled)
        other = "regression" if task == "classification" else "classification"
        typer.notes.append(
            f"The target {name} holds {len(integers):,} different whole numbers, so the task was "
            f"taken to be {task}; pass task={other} if it is not"
        )
    return column.changed(holds="integer") if task == "classification" else column, task


def _are_lists(cells: pl.Series) -> bool:
    """Tell whether a text file's cells spell lists. Some of a set of intervals look like one."""
    if cells.dtype != pl.String:
        return False
    return cells.str.contains(LIST_OF_TEXTS).any() or (
        cells.str.contains(_NUMBER_LIST).all() and cells.str.contains(r"\[").any()
    )


def _are_levels(profile: Profile, is_measure: bool) -> bool:
    """Tell whether the cells are a few classes: 36 months and 60 months, or 1, 2 and other."""
    numbers = profile.numbers
    if numbers.is_varied or numbers.fractional:
        return False
    is_worded = not are_odd(profile.strays, profile.filled - profile.strays)
    return is_measure or (is_worded and numbers.high <= _MOST_CLASSES)


def _are_labels(profile: Profile, cells: pl.Series, typed: bool) -> bool:
    """Tell whether cells that all look like numbers were meant as text."""
    if is_padded(cells):
        return True
    if not typed or cells.dtype != pl.String:
        return False
    # One word among JSON numbers makes strings of them all, and some exports quote every value.
    has_marker = any(profile.missing.value(text.strip()) for text in cells.drop_nulls())
    measured = (
        bool(profile.numbers.marks.likeliest) and 2 * len(cells) > profile.filled > _ROWS_PER_CLASS
    )
    return not (has_marker or measured or profile.strays)


def _task_of_integers(name: str, values: pl.Series, rows: int) -> Task:
    count, (low, high) = len(values), values.sort()[[0, -1]]
    few = count <= _MOST_CLASSES
    if (low >= 0 and high <= 1) or (few and count < rows and high - low <= 2 * count):
        return "classification"
    if rows >= _ROWS_PER_CLASS * count and (few or high - low + 1 == count):
        raise InvalidInputError(
            f"The target {name} holds {count:,} different whole numbers from {low} to {high}, "
            "which could be classes or amounts. "
            "Say which with task=classification or task=regression"
        )
    return "regression"
