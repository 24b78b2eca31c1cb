"""Check the instances of a JSON request cell by cell, as a file's rows would be."""

from collections.abc import Sequence
from typing import Any

from vizinho.cells.missing import Missing
from vizinho.encoding.kinds.base import ColumnEncoder
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats import unknown_column
from vizinho.formats.names import listed, quoted
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.tables.schema import Schema


class InstanceReader:
    def __init__(self, schema: Schema, encoders: dict[str, ColumnEncoder]) -> None:
        self._schema, self._missing = schema, Missing(schema.missing)
        self._names = [column.name for column in schema.features]
        self._encoders = [encoders[name] for name in self._names]
        self._one_vector = [column.kind for column in schema.features] == ["vector"]
        self._readers: dict[float, list[CellReader]] = {}

    def read(self, instances: list[Any], max_number: float) -> dict[str, list[Any]]:
        """Return each feature's values, or refuse the first bad cell."""
        if max_number not in self._readers:
            self._readers[max_number] = [
                CellReader(one.column, self._missing, max_number) for one in self._encoders
            ]
        columns: list[tuple[Any, CellReader, list[Any], dict[str, Any]]] = [
            (encoder.read, reader, [], {})
            for encoder, reader in zip(self._encoders, self._readers[max_number], strict=True)
        ]
        # A batch repeats its keys and its strings, so each is worked out once.
        keys_by_spelling: dict[tuple[str, ...], Sequence[str | int | None]] = {}
        optional = self._schema.optional_feature
        for at, instance in enumerate(instances):
            if type(instance) is not dict:
                keys = self._keys(at, instance)
            elif not (keys := keys_by_spelling.get(spelling := tuple(instance), ())):
                keys = keys_by_spelling[spelling] = self._keys(at, instance)
            if optional and optional in keys:
                instance = {optional: None} | instance
            for (read, reader, values, seen), key in zip(columns, keys, strict=True):
                cell = instance if key is None else instance[key]
                try:
                    if type(cell) is not str:
                        values.append(read(reader, cell))
                    elif cell in seen:
                        values.append(seen[cell])
                    else:
                        values.append(seen.setdefault(cell, read(reader, cell)))
                except CellError as error:
                    path = [step for step in (key, error.position) if step is not None]
                    problem = f"column {quoted(reader.column.name)}: {error}."
                    raise _refusal(at, problem, *path) from None
        return {reader.column.name: values for _, reader, values, _ in columns}

    def _keys(self, at: int, instance: object) -> Sequence[str | int | None]:
        """Return where each feature stands in an instance; None for the instance itself."""
        names = self._names
        if isinstance(instance, list):
            if self._one_vector:
                return [None]
            if len(instance) != len(names):
                wanted = f"{len(names)} features: {listed(names, most=30)}"
                raise _refusal(at, f"it has {len(instance)} values, but the dataset has {wanted}.")
            return range(len(names))
        if not isinstance(instance, dict):
            raise _refusal(at, "it must be an object keyed by column, or an array of the features.")
        keys: dict[str, str] = {}
        for key in instance:
            name = self._schema.match(key)
            if name is None:
                raise _refusal(at, unknown_column(key, self._schema.names), key)
            if keys.setdefault(name, key) != key:
                raise _refusal(at, f"{listed([keys[name], key])} name the same column.", key)
        if optional := self._schema.optional_feature:
            keys.setdefault(optional, optional)
        if absent := [name for name in names if name not in keys]:
            problem = f"it lacks {listed(absent)}. Send null for a missing value."
            raise _refusal(at, problem, absent[0])
        return [keys[name] for name in names]


def _refusal(at: int, problem: str, *path: str | int) -> InvalidInputError:
    return InvalidInputError(f"Instance {at}: {problem}", json_pointer("instances", at, *path))
