"""The values that JSON instances have in the columns of `match`."""

from typing import Any

from vizinho.catalog.neighbours import OwnValues
from vizinho.cells.missing import Missing
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.names import quoted
from vizinho.tables import Schema
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader


class OwnValueReader:
    """Reads stored columns of instances that the encoder has accepted."""

    def __init__(self, table: Schema, names: list[str]) -> None:
        self._table, missing = table, Missing(table.missing)
        self._readers = {name: CellReader(table.by_name[name], missing) for name in names}
        self._places = {column.name: at for at, column in enumerate(table.features)}

    def read(self, instances: Any) -> OwnValues:
        if not isinstance(instances, list):
            raise InvalidInputError("A matrix of instances cannot be matched.")
        return {name: self._column(name, instances) for name in self._readers}

    def _column(self, name: str, instances: list[Any]) -> list[Any]:
        read, values, seen = self._readers[name].read, [], dict[str, Any]()
        for at, instance in enumerate(instances):
            key = name if type(instance) is dict and name in instance else self._key(name, instance)
            if key is None:
                raise InvalidInputError(
                    f"Instance {at}: `match` needs its {quoted(name)}. Send an object that has it, "
                    "as null if there is none.",
                    json_pointer("instances", at, name),
                )
            try:
                if type(cell := instance[key]) is not str:
                    values.append(read(cell))
                else:
                    values.append(seen[cell] if cell in seen else seen.setdefault(cell, read(cell)))
            except CellError as error:
                problem = f"Instance {at}: column {quoted(name)}: {error}."
                raise InvalidInputError(problem, json_pointer("instances", at, key)) from None
        return values

    def _key(self, name: str, instance: Any) -> str | int | None:
        if type(instance) is not dict:
            return self._places.get(name)
        return next((key for key in instance if self._table.match(key) == name), None)
