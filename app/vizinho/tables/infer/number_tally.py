"""What a column's numbers show: their unit, their range and their variety."""

import math
import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats
from vizinho.cells.durations import DAY
from vizinho.cells.units import (
    CLOCKS,
    DATED_CLOCK,
    ELAPSED,
    METRES,
    NO_UNIT,
    SHORT_CLOCK,
    Unit,
    is_currency,
    is_multiplier,
    seconds_in,
)
from vizinho.tables.infer.decimal_mark import MarkTally, are_odd

# Months and most rating scales have no more values than this.
_MOST_LEVELS = 12
# Nor have floors, school years or chromosomes, among which stand codes such as G and X.
MOST_CODED_LEVELS = 30
_SAMPLED = 256
_HOUR = 3600
# More units than this, unless they are well known, are words: 12 High Street.
_MOST_UNKNOWN_UNITS = 3
# Keeps a column of such words from taking memory.
_MOST_UNITS = 1000
_NINES = [10**digits - 1 for digits in range(2, 10)]
_SENTINELS = frozenset(
    sign * size
    for sign in (1, -1)
    for size in (*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 888, 8888, 32767, 32768, 65535)
) | {-9}


@dataclass
class _UnitCount:
    unit: Unit
    cells: int = 0
    largest: float = 0.0


class ColumnUnit(NamedTuple):
    unit: Unit
    fitting: int
    """How many cells are numbers in it."""
    others: int = 0
    """How many are surely amounts, but in another."""


class NumberTally:
    def __init__(self) -> None:
        self.marks = MarkTally()
        self.low, self.high = math.inf, -math.inf
        self.fractional = False
        self.sample: set[float] = set()
        """Distinct numbers, from the cells that came as text."""
        self._units: dict[str, _UnitCount] = {}
        self._sentinels: set[float] = set()
        self._usual = math.inf, -math.inf
        """The range without the sentinels."""

    def add(self, values: Floats, unit: Unit = NO_UNIT, count: int | None = None) -> None:
        """Take numbers that share a unit. NaN stands for none."""
        low, high = _range(values)
        if low > high or (unit.key not in self._units and len(self._units) >= _MOST_UNITS):
            return
        seen = self._units.setdefault(unit.key, _UnitCount(unit))
        seen.cells += count or len(values) - int(np.count_nonzero(np.isnan(values)))
        seen.largest = min(max(seen.largest, -low, high), sys.float_info.max)  # JSON has no inf.
        if (unit.certain, unit.known) > (seen.unit.certain, seen.unit.known):
            seen.unit = unit
        self.low, self.high = min(self.low, low), max(self.high, high)
        if sentinels := _SENTINELS.intersection((low, high)):
            self._sentinels |= sentinels
            low, high = _range(values[~np.isin(values, list(sentinels))])
        self._usual = min(self._usual[0], low), max(self._usual[1], high)

    def take_sample(self, values: Floats) -> None:
        self.fractional = self.fractional or bool((values > np.floor(values)).any())
        if len(self.sample) <= MOST_CODED_LEVELS:
            values = values[~np.isnan(values)]
            self.sample.update(values[:: len(values) // _SAMPLED + 1].tolist())

    def cells(self, key: str) -> int:
        """Return how many numbers have this unit."""
        return self._units[key].cells if key in self._units else 0

    def largest(self, key: str) -> float:
        return self._units[key].largest if key in self._units else 0

    @property
    def is_varied(self) -> bool:
        """Whether the numbers are too many, or repeat too little, to be the levels of a scale."""
        total = sum(seen.cells for seen in self._units.values())
        return len(self.sample) > min(_MOST_LEVELS, total / 2)

    @property
    def minutes_first(self) -> bool:
        """Whether 45:30 has no hours: beside 1:02:10, or among laps timed to the second."""
        longest = self.largest(ELAPSED.key)
        are_laps = longest < _HOUR and self.cells(ELAPSED.key) > self.cells(SHORT_CLOCK.key)
        if are_laps and any(seconds % 60 for seconds in self.sample):
            return True
        return self.largest(SHORT_CLOCK.key) > DAY and 0 < longest < DAY

    @property
    def is_stored_as_read(self) -> bool:
        """Whether the numbers share one well-known unit, or none, so that none is converted."""
        if self._units.keys() <= CLOCKS.keys():
            return not self.minutes_first
        return len(self._units) == 1 and all(seen.unit.known for seen in self._units.values())

    @property
    def sentinels(self) -> list[float]:
        """Numbers like -999 that lie further from the others than twice the others' range."""
        low, high = self._usual
        far = (one for one in self._sentinels if max(low - one, one - high) > 2 * (high - low) > 0)
        return sorted(far)

    @property
    def column_unit(self) -> ColumnUnit:
        bare = self.cells("")
        units = [seen for key, seen in self._units.items() if key and seen.unit.certain]
        # Where nearly every time has its day, the days are part of the values.
        if not units or are_odd(self.cells(SHORT_CLOCK.key), self.cells(DATED_CLOCK.key)):
            return ColumnUnit(NO_UNIT, bare)
        main = max(units, key=lambda seen: seen.cells)
        unit, count = main.unit, main.cells
        if length := seconds_in(unit.key):
            times = [seen for seen in units if seconds_in(seen.unit.key)]
            alike = sum(seen.cells for seen in times if seconds_in(seen.unit.key) == length)
            timed = sum(seen.cells for seen in times)
            if not are_odd(timed - (count if unit.key in METRES else alike), alike):
                unit = ELAPSED
            count = count if unit.key in METRES else timed
        amounts = bare + sum(seen.cells for seen in units if self._is_amount(seen.unit, len(units)))
        # Bare numbers are not in these units: 500 beside 1.2k, 9 beside 9:30, 0.5 beside 12%.
        apart = unit.text in ("s", "%") or is_multiplier(unit.key)
        common = unit.known and not apart and not are_odd(count, bare)
        if count >= bare or common or is_currency(unit.text):
            fitting = count + (0 if apart and unit.key != "%" else bare)
        else:
            unit, fitting = NO_UNIT, bare + self.cells("%")
        return ColumnUnit(unit, fitting, max(0, amounts - fitting))

    def _is_amount(self, unit: Unit, units: int) -> bool:
        """Tell whether one of several units is no seat's letter, month or other name."""
        if unit.text.isalpha() and len(unit.text) == 1 and unit.text.isupper():
            return unit.known and self.fractional
        return unit.known or (units <= _MOST_UNKNOWN_UNITS and not unit.text.istitle())


def _range(values: Floats) -> tuple[float, float]:
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return float(low), float(high)
