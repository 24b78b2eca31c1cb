"""The cells that mean "no value"."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.cells.numbers import Notation, parse_number

_EXCEL = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
_EXCEL_LOCALISED = ("#N/D", "#NV", "#VALOR!", "#WERT!", "#NOME?", "#NÚM!", "#¡DIV/0!", "#¡VALOR!")
_TEXT_MARKERS = frozenset(
    ("", "NA", "N/A", "n/a", "?", "-", "null", "NULL", "NaN", "nan", "<NA>", "\\N")
).union(_EXCEL, _EXCEL_LOCALISED)
# "None" and "Na" can be categories, but never numbers or dates.
_VALUE_MARKERS = frozenset(marker.lower() for marker in _TEXT_MARKERS).union(
    ("none", "nat", "n.a.", "-nan", "–", "—", "−", "--", ".")
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+")


class Missing:
    """The usual markers and a dataset's own. All methods take trimmed text."""

    def __init__(self, markers: Iterable[str] = ()) -> None:
        self._own = frozenset(marker.strip() for marker in markers) | {""}
        self.any_own = len(self._own) > 1
        # By value, so that -200 also covers "-200,0" and a Parquet file's -200.0.
        self.numbers = frozenset(
            number
            for marker in self._own
            if (number := parse_number(marker, Notation("."))) is not None
            or (number := parse_number(marker, Notation(","))) is not None
        )
        self._worded = [one for one in self._own if one and not _PLAIN_NUMBER.fullmatch(one)]

    def label(self, text: str) -> bool:
        """Tell whether a label is missing: "NA" may be a class."""
        return text in self._own

    def word(self, text: str) -> bool:
        """Tell whether a category or free text is missing."""
        return text in _TEXT_MARKERS or text in self._own

    def code(self, text: str) -> bool:
        """Tell whether a cell is missing among codes such as EU, of which NA is one."""
        return text in self._own if text == "NA" else self.word(text)

    def value(self, text: str) -> bool:
        """Tell whether a number, date, truth value or vector is missing."""
        return text.lower() in _VALUE_MARKERS or text in self._own

    def blanked_cells(self, cells: pl.Series) -> pl.Series:
        """Return untrimmed text with a null for each marker that only text can spell: "0 kg"."""
        if not self._worded:
            return cells
        return cells.set(cells.str.strip_chars().is_in(self._worded).fill_null(False), None)

    def blanked(self, values: Floats) -> Floats:
        """Return the values with NaN in place of each marker."""
        if not self.numbers:
            return values
        return np.where(np.isin(values, list(self.numbers)), np.nan, values)
