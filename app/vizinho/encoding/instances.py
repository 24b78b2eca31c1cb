"""Check the instances of a JSON request, and encode them."""

import math
import struct
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np

from vizinho.arrays import Floats
from vizinho.cells.missing import Missing
from vizinho.encoding.fitting import MICROSECONDS_A_DAY
from vizinho.encoding.layout import Layout
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats import unknown_column
from vizinho.formats.names import listed, quoted
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_reader import CellError, CellReader
from vizinho.tables.schema import Schema

_NUMBER_TYPES = frozenset((int, float))
_SHORT_ROW = 128
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda instance: [instance[k] for k in keys]


class InstanceEncoder:
    """Plain instances take a short cut; any other is read cell by cell, as a file would be."""

    def __init__(self, schema: Schema, layout: Layout) -> None:
        self._layout, self._features = layout, schema.features
        self._names = [column.name for column in self._features]
        self._schema, self._stored = schema, frozenset(schema.names)
        self._missing = Missing(schema.missing)
        kinds = [column.kind for column in self._features]
        self._one_vector = kinds == ["vector"]
        self._flat = self._one_vector or set(kinds) == {"number"}
        self._may_be_plain = self._one_vector or set(kinds) <= {"number", "category"}
        self._size = len(layout.medians)
        self._row = struct.Struct(f"{self._size}d")
        numbers = [at for at, kind in enumerate(kinds) if kind == "number"]
        words = [at for at, kind in enumerate(kinds) if kind == "category"]
        self._numbers_of: dict[type, Callable[[Any], Sequence[Any]]] = {
            list: _picker(numbers),
            dict: _picker([self._names[at] for at in numbers]),
        }
        if self._one_vector:
            self._numbers_of[dict] = itemgetter(self._names[0])
        known = [places.known for places in layout.categories]
        self._categories: dict[type, list[tuple[Any, dict[str | None, int]]]] = {
            list: list(zip(words, known, strict=True)),
            dict: list(zip([self._names[at] for at in words], known, strict=True)),
        }

    def encode(self, instances: Any, max_number: float) -> tuple[Floats, list[str]]:
        """Return the vectors, and notes on unseen categories."""
        if type(instances) is np.ndarray:
            fits = self._flat and instances.shape[1] == self._size
            if not (fits and max(instances.max(), -instances.min()) <= max_number):
                raise InvalidInputError("The instances are not a matrix of this dataset's numbers.")
            return self._layout.assemble(self._imputed(instances.copy())), []
        if self._may_be_plain:
            try:
                vectors = self._plainly(instances, max_number)
            except (LookupError, TypeError, OverflowError, struct.error):
                vectors = None
            if vectors is not None:
                return vectors, []
        return self._carefully(instances, max_number)

    def _plainly(self, instances: list[Any], max_number: float) -> Floats | None:
        """Encode JSON numbers and known categories. Anything else gives None or raises."""
        shape = type(instances[0])
        if shape is list and self._flat:
            raw = self._matrix(instances, max_number)
            return None if raw is None else self._layout.assemble(raw)
        count, pick = len(self._names), self._numbers_of[shape]
        rows = []
        for instance in instances:
            if type(instance) is not shape:
                return None
            if len(instance) != count and not (shape is dict and instance.keys() <= self._stored):
                return None
            rows.append(pick(instance))
        places = []
        for key, known in self._categories[shape]:
            places.append([known[instance[key]] for instance in instances])
        raw = self._matrix(rows, max_number)
        return None if raw is None else self._layout.assemble(raw, places)

    def _matrix(self, rows: list[Any], max_number: float) -> Floats | None:
        raw: Any = np.empty((len(rows), self._size))  # typeshed does not know it for a buffer
        pack, step = self._row.pack_into, self._row.size
        if len(rows) == 1 and self._size <= _SHORT_ROW:
            row = rows[0]
            pack(raw, 0, *row)
            # No number is larger than the norm, and NaN fails the comparison.
            plain = math.hypot(*row) <= max_number and _NUMBER_TYPES.issuperset(map(type, row))
        else:
            for at, row in enumerate(rows):
                pack(raw, at * step, *row)
            plain = np.abs(raw).max(initial=0) <= max_number
            # True and false were packed as 1 and 0, so only rows with those need a second look.
            if plain and np.count_nonzero(suspects := (raw == 0) | (raw == 1)):
                doubtful = compress(rows, suspects.any(axis=1).tolist())
                plain = _NUMBER_TYPES.issuperset(map(type, chain.from_iterable(doubtful)))
        return self._imputed(raw) if plain else None

    def _imputed(self, raw: Floats) -> Floats:
        if self._missing.numbers:
            raw = self._missing.blanked(raw)
            self._layout.impute(raw)
        return raw

    def _carefully(self, instances: list[Any], max_number: float) -> tuple[Floats, list[str]]:
        readers = [CellReader(column, self._missing, max_number) for column in self._features]
        columns: list[list[Any]] = [[] for _ in readers]
        # A batch repeats its keys and its strings, so each is worked out once.
        keys_by_spelling: dict[tuple[str, ...], Sequence[str | int | None]] = {}
        texts: list[dict[str, Any]] = [{} for _ in readers]
        for at, instance in enumerate(instances):
            if type(instance) is not dict:
                keys = self._keys(at, instance)
            elif not (keys := keys_by_spelling.get(spelling := tuple(instance), ())):
                keys = keys_by_spelling[spelling] = self._keys(at, instance)
            for reader, seen, values, key in zip(readers, texts, columns, keys, strict=True):
                cell = instance if key is None else instance[key]
                try:
                    if type(cell) is not str:
                        values.append(_read(reader, cell))
                    elif cell in seen:
                        values.append(seen[cell])
                    else:
                        values.append(seen.setdefault(cell, _read(reader, cell)))
                except CellError as error:
                    path = [step for step in (key, error.position) if step is not None]
                    problem = f"column {quoted(reader.column.name)}: {error}."
                    raise _refusal(at, problem, *path) from None
        return self._assemble(columns, len(instances))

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
        if absent := [name for name in names if name not in keys]:
            problem = f"it lacks {listed(absent)}. Send null for a missing value."
            raise _refusal(at, problem, absent[0])
        return [keys[name] for name in names]

    def _assemble(self, columns: list[list[Any]], count: int) -> tuple[Floats, list[str]]:
        raw, start = np.empty((count, self._size)), 0
        places: list[list[int]] = []
        texts, notes = [], []
        for column, values in zip(self._features, columns, strict=True):
            if column.kind == "text":
                texts.append(values)
            elif column.kind == "category":
                known = self._layout.categories[len(places)]
                notes += known.notes(column.name, values)
                places.append(list(map(known.place, values)))
            else:
                block = np.array(_numbers(column, values), np.float64)
                raw[:, start : start + column.size] = block.reshape(count, column.size)
                start += column.size
        self._layout.impute(raw)
        return self._layout.assemble(raw, places, texts), notes


def _read(reader: CellReader, cell: object) -> Any:
    if reader.column.kind in ("category", "text"):
        if isinstance(cell, list | dict):
            raise CellError(cell, "is not a single value")
        if isinstance(cell, float) and not math.isfinite(cell):
            raise CellError(cell, "is not a finite number")
    return reader.read(cell)


def _numbers(column: Column, values: list[Any]) -> list[Any]:
    if column.kind == "date":
        return [
            one and float((one - _EPOCH) // _MICROSECOND) / MICROSECONDS_A_DAY for one in values
        ]
    if column.kind == "vector":
        return [one or [None] * column.size for one in values]
    return values


def _refusal(at: int, problem: str, *path: str | int) -> InvalidInputError:
    return InvalidInputError(f"Instance {at}: {problem}", json_pointer("instances", at, *path))
