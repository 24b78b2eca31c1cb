"""The values that JSON instances have in the columns of `match`."""

from typing import Any

import polars as pl

from vizinho.cells.missing import Missing
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.names import quoted
from vizinho.tables import Schema
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader


def own_values(instances: Any, table: Schema, names: list[str]) -> pl.DataFrame:
    """Read these columns of instances that the encoder has accepted."""
    if not isinstance(instances, list):
        raise InvalidInputError("A matrix of instances cannot be matched.")
    return pl.DataFrame([_column(instances, table, name) for name in names])


def _column(instances: list[Any], table: Schema, name: str) -> pl.Series:
    column, values = table.by_name[name], []
    reader, seen = CellReader(column, Missing(table.missing)), dict[str, Any]()
    place = next((at for at, one in enumerate(table.features) if one.name == name), None)
    for at, instance in enumerate(instances):
        key: str | int | None = place
        if type(instance) is dict:
            key = name if name in instance else _spelled(name, instance, table)
        if key is None:
            raise InvalidInputError(
                f"Instance {at}: `match` needs its {quoted(name)}. Send an object that has it, "
                "as null if there is none.",
                json_pointer("instances", at, name),
            )
        try:
            if type(cell := instance[key]) is not str:
                values.append(reader.read(cell))
            else:
                values.append(
                    seen[cell] if cell in seen else seen.setdefault(cell, reader.read(cell))
                )
        except CellError as error:
            problem = f"Instance {at}: column {quoted(name)}: {error}."
            raise InvalidInputError(problem, json_pointer("instances", at, key)) from None
    return pl.Series(name, values, column.dtype)


def _spelled(name: str, instance: dict[str, Any], table: Schema) -> str | None:
    return next((key for key in instance if table.match(key) == name), None)
