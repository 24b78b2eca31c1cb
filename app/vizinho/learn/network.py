"""A small neural network over encoded rows, as it is stored and applied.

Each input adds a vector from a table: a category its own, and a number one that is interpolated
between those of two knots. The sum's first part goes straight to the coordinates, and the rest
through a layer of ReLUs. Nothing here uses BLAS, whose rounding depends on the batch.
"""

import base64
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vizinho.arrays import Floats, Ints, Singles
from vizinho.encoding import Dimension, Encoder
from vizinho.kernels import In1D, In2D, Out1D, Out2D, Strided2D, inlined, kernel

Slots = NDArray[np.int32]

# Far past any stored row, in an input's own spans, yet safe to add up in single precision.
FARTHEST = 1e9
# How an input is read: its value times one vector; along its knots; or as a test of equality.
_LINEAR, _CURVE, _EQUALS = range(3)


class Matrix(BaseModel):
    """Half-precision numbers in base 64, which take a seventh of the room of JSON's."""

    columns: int
    unit: float
    halves: str

    @classmethod
    def of(cls, values: Floats | Singles) -> Self:
        unit = float(np.abs(values).max(initial=0)) or 1.0
        halves = base64.b64encode((values / unit).astype("<f2").tobytes()).decode()
        return cls(columns=values.shape[1], unit=unit, halves=halves)

    def values(self) -> Singles:
        halves = np.frombuffer(base64.b64decode(self.halves), "<f2").reshape(-1, self.columns)
        return halves.astype(np.float32) * np.float32(self.unit)


class Input(BaseModel):
    """The number (value - low) / span, for one encoded dimension or one rare category.

    Both are in the column's own units, so that a refitted encoder changes nothing.
    """

    column: str
    part: str
    low: float = 0.0
    span: float = 1.0
    knots: list[float] = []
    """With these it has a vector for each, and goes on straight past the outer ones."""
    gap: bool = False
    """If so, it is 1 where the number is the one that stands for a missing cell, and else 0."""

    @property
    def vectors(self) -> int:
        return len(self.knots) or 1


class Entries(NamedTuple):
    """Rows as a sparse matrix (CSR): how much of which of the table's vectors each one adds."""

    ends: Ints
    slots: Slots
    amounts: Singles


class InputReader:
    """Reads the inputs from one encoder's rows. Those that it no longer has are left at zero."""

    def __init__(self, inputs: Sequence[Input], encoder: Encoder, dimensions: list[Dimension]):
        places = {(d.column, d.part): place for place, d in enumerate(dimensions)}
        firsts = np.cumsum([0, *(one.vectors for one in inputs)]).tolist()
        plans, shapes, rare = [], [], []
        for one, first in zip(inputs, firsts, strict=False):
            if (place := places.get((one.column, one.part))) is None:
                rare += [(key, first) for key in encoder.rare_key(one.column, one.part)]
                continue
            center, scale = dimensions[place].center, dimensions[place].scale
            low = encoder.gaps[place] if one.gap else (one.low - center) / scale
            how = _EQUALS if one.gap else _CURVE if one.knots else _LINEAR
            plans.append((how, place, first, one.vectors))
            shapes.append((low, one.span / scale or np.inf))
        self.entries = len(encoder.sparse_columns)
        self.most = 2 * len(plans) + self.entries
        self.arrays = (
            np.array(plans, np.int64).reshape(-1, 4),
            np.array(shapes, np.float64).reshape(-1, 2),
            np.array([knot for one in inputs for knot in one.knots or [0]], np.float64),
            np.array(sorted(rare), np.int64).reshape(-1, 2).T.copy(),
        )

    def read(self, rows: Floats) -> Entries:
        room = len(rows) * self.most
        ends = np.zeros(len(rows) + 1, np.int64)
        slots, amounts = np.empty(room, np.int32), np.empty(room, np.float32)
        _read_rows(rows, self.entries, *self.arrays, ends, slots, amounts)
        return Entries(ends, slots[: ends[-1]].copy(), amounts[: ends[-1]].copy())


class Network(BaseModel):
    inputs: list[Input]
    table: Matrix
    """The inputs' vectors, in order, and last the one that every row starts from."""
    output: Matrix
    """[hidden units, coordinates]. With no hidden units the map is additive."""

    def bind(
        self, encoder: Encoder, dimensions: list[Dimension]
    ) -> Callable[[Floats, Floats], None]:
        """Return a function that adds the coordinates of rows to the first columns of `out`."""
        reader = InputReader(self.inputs, encoder, dimensions)
        fixed = reader.entries, *reader.arrays, self.table.values(), self.output.values()
        return lambda rows, out: _apply(rows, *fixed, out)


@inlined
def _read_row(
    rows: Floats, row: int, entries: int, plans: Ints, shapes: Floats, knots: Floats, rare: Ints,
    slots: Slots, amounts: Singles, end: int,
) -> int:  # fmt: skip
    """Write a row's entries from `end` on, and return where they end."""
    for i in range(len(plans)):
        how, slot = plans[i, 0], plans[i, 2]
        value = (rows[row, plans[i, 1]] - shapes[i, 0]) / shapes[i, 1]
        value = min(max(value, -FARTHEST), FARTHEST)
        if how == _EQUALS:
            value = 1.0 if abs(value) < 1e-9 else 0.0
        elif how == _CURVE:
            last = slot + plans[i, 3] - 1
            for knot in range(slot + 1, last):
                slot += knots[knot] <= value
            value = (value - knots[slot]) / (knots[slot + 1] - knots[slot])
            slots[end], amounts[end] = slot, 1 - value
            slot, end = slot + 1, end + 1
        if value != 0:
            slots[end], amounts[end] = slot, value
            end += 1
    for column in range(rows.shape[1] - entries, rows.shape[1]):
        low, high = 0, rare.shape[1]
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if rare[0, middle] < rows[row, column] else (low, middle)
        if low < rare.shape[1] and rare[0, low] == rows[row, column]:
            slots[end], amounts[end] = rare[1, low], 1
            end += 1
    return end


@inlined
def add_vectors(table: Singles, slots: Slots, amounts: Singles, count: int, sums: Singles) -> None:
    """Add the first `count` entries' vectors: four at a time, which saves loads and stores."""
    for at in range(0, count - 3, 4):
        a, b, c, d = slots[at], slots[at + 1], slots[at + 2], slots[at + 3]
        p, q, r, s = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
        for i in range(len(sums)):
            sums[i] += (p * table[a, i] + q * table[b, i]) + (r * table[c, i] + s * table[d, i])
    for at in range(count - count % 4, count):
        a, p = slots[at], amounts[at]
        for i in range(len(sums)):
            sums[i] += p * table[a, i]


@kernel(error_model="numpy")
def _read_rows(
    rows: Strided2D[Floats], entries: int, plans: In2D[Ints], shapes: In2D[Floats],
    knots: In1D[Floats], rare: In2D[Ints], ends: Out1D[Ints], slots: Out1D[Slots],
    amounts: Out1D[Singles],
) -> None:  # fmt: skip
    for row in range(len(rows)):
        ends[row + 1] = _read_row(
            rows, row, entries, plans, shapes, knots, rare, slots, amounts, ends[row]
        )


@kernel(error_model="numpy")
def _apply(
    rows: Strided2D[Floats], entries: int, plans: In2D[Ints], shapes: In2D[Floats],
    knots: In1D[Floats], rare: In2D[Ints], table: In2D[Singles], output: In2D[Singles],
    out: Out2D[Floats],
) -> None:  # fmt: skip
    hidden, width = output.shape
    room = max(2 * len(plans) + entries, hidden)
    slots, amounts = np.empty(room, np.int32), np.empty(room, np.float32)
    sums = np.empty(width + hidden, np.float32)
    coordinates = sums[:width]
    for row in range(len(rows)):
        count = _read_row(rows, row, entries, plans, shapes, knots, rare, slots, amounts, 0)
        for i in range(len(sums)):
            sums[i] = table[-1, i]
        add_vectors(table, slots, amounts, count, sums)
        count = 0
        for unit in range(hidden):
            slots[count], amounts[count] = unit, sums[width + unit]
            count += sums[width + unit] > 0
        add_vectors(output, slots, amounts, count, coordinates)
        for i in range(width):
            out[row, i] += coordinates[i]
