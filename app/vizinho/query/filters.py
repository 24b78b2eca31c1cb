"""`where`: from a JSON object to a condition on the stored columns."""

from collections.abc import Callable
from typing import Any

import polars as pl

from vizinho.catalog.memory.columns import column_reference
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.tables import Schema
from vizinho.tables.schema import find_column

ORDERINGS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "gt": pl.Expr.gt,
    "gte": pl.Expr.ge,
    "lt": pl.Expr.lt,
    "lte": pl.Expr.le,
}
OPERATORS = ("eq", "ne", "in", *ORDERINGS)


def condition(where: dict[str, Any], table: Schema) -> pl.Expr:
    """Return what a row must satisfy: every test on every column named."""
    tests = []
    for name, wanted in where.items():
        try:
            column = find_column(name, table.names)
            tests += [_test(table, column, *pair) for pair in _by_operator(wanted).items()]
        except InvalidInputError as error:
            raise InvalidInputError(f"In `where`: {error}", json_pointer("where", name)) from None
    return pl.all_horizontal(tests).fill_null(False)


def _by_operator(wanted: object) -> dict[str, Any]:
    if not isinstance(wanted, dict):
        return {"in" if isinstance(wanted, list) else "eq": wanted}
    if not wanted or not wanted.keys() <= set(OPERATORS):
        raise InvalidInputError(
            f"{list(wanted)} are not all operators. Use {', '.join(OPERATORS)}, or a plain value."
        )
    return wanted


def _test(table: Schema, name: str, operator: str, operand: Any) -> pl.Expr:
    dtype = table.by_name[name].dtype
    if dtype.is_nested():
        raise InvalidInputError(f"'{name}' holds lists, which cannot be compared.")
    column = column_reference(table, name)
    if operator == "in":
        if not isinstance(operand, list):
            raise InvalidInputError(f"`in` on '{name}' takes a list of values.")
        values = pl.Series([table.cell(name, value) for value in operand], dtype=dtype)
        return column.is_in(values.implode(), nulls_equal=True)
    value = table.cell(name, operand)
    literal = pl.lit(value, dtype)
    if operator in ORDERINGS:
        if value is None:
            raise InvalidInputError(f"`{operator}` on '{name}' needs a value to compare with.")
        return ORDERINGS[operator](column, literal)
    return column.eq_missing(literal) if operator == "eq" else column.ne_missing(literal)
