"""The fast path for instances that hold only JSON numbers and known categories.

Any other instance is left to `InstanceReader`, which names the fault.
"""

import math
import struct
from collections.abc import Callable, Sequence
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np

from vizinho.arrays import Floats
from vizinho.cells.missing import Missing
from vizinho.encoding.gaps import lacking_in_matrix
from vizinho.encoding.kinds.base import ColumnEncoder
from vizinho.encoding.kinds.category import CategoryEncoder
from vizinho.encoding.scaler import Scaler
from vizinho.errors import InvalidInputError
from vizinho.tables.column import Column
from vizinho.tables.convert.cell_error import CellError
from vizinho.tables.convert.cell_reader import CellReader
from vizinho.tables.schema import Schema

_NUMBER_TYPES = frozenset((int, float))
# Up to about this length, checking one row in Python is quicker than calling NumPy.
_SHORT_ROW = 128

Encoded = tuple[Floats, list[Column]]
"""The vectors, and the features in which an instance has no value."""
_Category = tuple[Any, CategoryEncoder, CellReader]
"""With its key in an instance."""


class PlainInstances:
    def __init__(
        self, schema: Schema, encoders: dict[str, ColumnEncoder], numbers: Scaler, width: int
    ) -> None:
        self._numbers, self._width, self._missing = numbers, width, Missing(schema.missing)
        self._schema, self._count = schema, len(schema.features)
        self._stored = frozenset(schema.names)
        self._row = struct.Struct(f"{numbers.size}d")
        names, kinds = [c.name for c in schema.features], [c.kind for c in schema.features]
        self._only_numbers = kinds == ["vector"] or set(kinds) == {"number"}
        self._unchanged = self._only_numbers and numbers.is_identity and not self._missing.numbers
        # For instances that are lists, and for dicts: a picker of numbers, and the categories.
        self._shapes: dict[type, tuple[Callable[[Any], Any], list[_Category]]] = {}
        if kinds == ["vector"]:
            self._shapes[dict] = itemgetter(names[0]), []
        elif set(kinds) <= {"number", "category"}:
            for shape, keys in (list, range(len(names))), (dict, names):
                keyed = [(key, encoders[name]) for key, name in zip(keys, names, strict=True)]
                self._shapes[shape] = (
                    _picker([key for key, one in keyed if not isinstance(one, CategoryEncoder)]),
                    [
                        (key, one, CellReader(one.column, self._missing))
                        for key, one in keyed
                        if isinstance(one, CategoryEncoder)
                    ],
                )

    def encode_matrix(self, raw: Floats, max_number: float) -> Encoded:
        """Encode instances that were parsed straight into an array."""
        fits = self._only_numbers and raw.shape[1] == self._numbers.size
        if not (fits and max(raw.max(), -raw.min()) <= max_number):
            raise InvalidInputError("The instances are not a matrix of this dataset's numbers.")
        return self._vectors(raw)

    def encode(self, instances: list[Any], max_number: float) -> Encoded | None:
        """Return None unless every instance is plain."""
        try:
            shape = type(instances[0])
            if shape is list and self._only_numbers:
                return self._encode_numbers(instances, max_number)
            pick, categories = self._shapes[shape]
            rows = []
            for one in instances:
                if type(one) is not shape:
                    return None
                if len(one) != self._count and not (shape is dict and one.keys() <= self._stored):
                    return None
                rows.append(pick(one))
            if encoded := self._encode_numbers(rows, max_number):
                _encode_categories(categories, instances, *encoded)
            return encoded
        except (LookupError, TypeError, OverflowError, struct.error, CellError):
            return None

    def _encode_numbers(self, rows: list[Any], max_number: float) -> Encoded | None:
        raw: Any = np.empty((len(rows), self._numbers.size))  # typeshed denies it is a buffer
        pack, step = self._row.pack_into, self._row.size
        if len(rows) == 1 and self._numbers.size <= _SHORT_ROW:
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
        return self._vectors(raw) if plain else None

    def _vectors(self, raw: Floats) -> Encoded:
        if self._unchanged:
            return raw, []
        vectors, numbers = np.zeros((len(raw), self._width)), self._missing.blanked(raw)
        lacking = [] if numbers is raw else lacking_in_matrix(self._schema, numbers)
        self._numbers.write(numbers, vectors)
        return vectors, lacking


def _encode_categories(
    categories: list[_Category], instances: list[Any], vectors: Floats, lacking: list[Column]
) -> None:
    for key, category, reader in categories:
        places, cells = category.places, map(itemgetter(key), instances)
        # Reading makes a known value of 7, of true and of a marker such as "?".
        found = [places[cell if cell in places else category.read(reader, cell)] for cell in cells]
        category.encode_places(found, vectors)
        if None in places and places[None] in found:
            lacking.append(category.column)


def _picker(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    return itemgetter(*keys) if len(keys) > 1 else lambda instance: [instance[k] for k in keys]
