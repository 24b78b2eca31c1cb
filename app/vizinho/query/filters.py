"""`where`: from a JSON object to a condition on the stored columns."""

from collections.abc import Callable
from typing import Any

import polars as pl

from vizinho.catalog.memory.columns import column_reference
from vizinho.catalog.model import FittedModel
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.tables.schema import find_column

ORDERINGS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "gt": pl.Expr.gt,
    "gte": pl.Expr.ge,
    "lt": pl.Expr.lt,
    "lte": pl.Expr.le,
}
OPERATORS = ("eq", "ne", "in", *ORDERINGS)


def condition(where: dict[str, Any], model: FittedModel) -> pl.Expr:
    """Return what a row must satisfy: every test on every column named."""
    tests = []
    for name, wanted in where.items():
        try:
            column = find_column(name, model.table.names)
            tests += [_test(model, column, *pair) for pair in _by_operator(wanted).items()]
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


def _test(model: FittedModel, name: str, operator: str, operand: Any) -> pl.Expr:
    table = model.table
    dtype = table.by_name[name].dtype
    if dtype.is_nested():
        raise InvalidInputError(f"'{name}' holds lists, which cannot be compared.")
    if operator == "in" and not isinstance(operand, list):
        raise InvalidInputError(f"`in` on '{name}' takes a list of values.")
    column = column_reference(table, name)
    values = [table.cell(name, value) for value in (operand if operator == "in" else [operand])]
    if operator in ORDERINGS:
        if values[0] is None:
            raise InvalidInputError(f"`{operator}` on '{name}' needs a value to compare with.")
        return ORDERINGS[operator](column, pl.lit(values[0], dtype))
    if name in model.spellings:
        values = model.spellings[name].every_spelling(values)
    if len(values) == 1:  # Comparing is quicker than looking up.
        found = column.eq_missing(pl.lit(values[0], dtype))
    else:
        found = column.is_in(pl.Series(values, dtype=dtype).implode(), nulls_equal=True)
    return ~found if operator == "ne" else found
