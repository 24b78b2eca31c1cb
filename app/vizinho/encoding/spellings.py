"""Which spellings of a category or a class are one value: words that differ only in letter case."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from vizinho.arrays import Ints
from vizinho.formats.names import listed, quoted

_NUMERAL = re.compile(r"[+-]?(?:[0-9]+[.,]?|[0-9]*[.,][0-9]+)")
# Letters that stand alone, or before a number as in "store12". Among digits they are a code.
_LETTERS = re.compile(r"(?<![^\W_])([^\W\d_]{3,})\d*(?![^\W_])")
# A judgement: shorter runs in mixed case are units and formulas (mPa, MBps) more than names.
_LONG_WORD = 5
# Answers are the two-letter values that people capitalise as they please.
_SHORT_WORDS = frozenset(["no", "ok", "on", "ja", "si", "sí", "sì", "da", "ne", "да", "ні"])
# Python counts about this many cells in the time that Polars takes to start a query.
_FEW_CELLS = 2000


class Spellings:
    """A column's distinct values, each in its main spelling. `variants` maps others to those."""

    def __init__(self, values: Iterable[Any] = (), variants: Mapping[str, str] = {}) -> None:
        self.values, self.variants = list(values), dict(variants)

    @cached_property
    def places(self) -> dict[Any, int]:
        """For each stored spelling, its value's place in `values`."""
        places = dict(zip(self.values, range(len(self.values)), strict=True))
        places.update({variant: places[main] for variant, main in self.variants.items()})
        return places

    @cached_property
    def _by_loose_form(self) -> dict[object, tuple[Any, ...]]:
        groups: dict[object, tuple[Any, ...]] = {}
        for value in self.values:
            form = _loose_form(value)
            groups[form] = (*groups[form], value) if form in groups else (value,)
        return groups

    def main(self, value: Any) -> Any:
        """Return the spelling under which a value is known, or the value itself."""
        if value in self.places:
            return self.variants.get(value, value)
        alike = self._by_loose_form.get(_loose_form(value), ())
        if not (alike and has_word(value)):
            return value
        return next((known for known in alike if _same_word(value, known)), value)

    def nearest(self, value: Any) -> Any:
        """Go beyond `main` to the only value that differs in case, or as 01 does from 1."""
        if (main := self.main(value)) in self.places:
            return main
        alike = self._by_loose_form.get(_loose_form(value), ())
        return alike[0] if len(alike) == 1 else value

    def every_spelling(self, values: Iterable[Any]) -> list[Any]:
        mains = {self.main(value) for value in values}
        return [*mains, *(variant for variant, main in self.variants.items() if main in mains)]

    def extended(self, values: Iterable[Any]) -> "Spellings":
        """Return these spellings and the new ones among `values`. No value changes its place."""
        if not (new := [value for value in values if value not in self.places]):
            return self
        more = Spellings(self.values, self.variants)
        # Copying the look-ups takes a twentieth of the time of building them.
        more.places, more._by_loose_form = self.places.copy(), self._by_loose_form.copy()
        for value in new:
            if (main := more.main(value)) in more.places:
                more.variants[value], more.places[value] = main, more.places[main]
            else:
                form, more.places[value] = _loose_form(value), len(more.values)
                more._by_loose_form[form] = (*more._by_loose_form.get(form, ()), value)
                more.values.append(value)
        return more

    def notes(self, column: str, earlier: "Spellings") -> list[str]:
        """Say what became of the spellings that are new since `earlier`, where case differs."""
        notes = []
        if merged := [variant for variant in self.variants if variant not in earlier.variants]:
            mains = [self.variants[variant] for variant in merged]
            notes.append(f"In {quoted(column)}, {listed(merged)} counted as {listed(mains)}")
        if len(self._by_loose_form) == len(self.values):
            return notes
        groups = [g for f, g in self._by_loose_form.items() if len(g) > 1 and isinstance(f, str)]
        if apart := [v for g in groups if any(v not in earlier.places for v in g) for v in g]:
            notes.append(f"In {quoted(column)}, letter case tells values apart: {listed(apart)}")
        return notes


def count_values(cells: pl.Series) -> Counter[Any]:
    """Count each value, in the order of first appearance."""
    if len(cells) <= _FEW_CELLS:
        return Counter(cells.to_list())
    counts = cells.alias("value").to_frame().group_by("value", maintain_order=True).len()
    return Counter(dict(zip(counts["value"].to_list(), counts["len"].to_list(), strict=True)))


def caseless(groups: pl.Series) -> pl.Series:
    """`Ana` and `ANA` are one group. If they are really two, a score is only the more cautious."""
    return groups.alias("").str.to_uppercase() if groups.dtype == pl.String else groups


def ranks_of(cells: pl.Series) -> Ints:
    """Return each value's rank among the distinct ones, and -1 for a missing one."""
    return cells.alias("").rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1


def find_variants(counts: Counter[Any], earlier: Spellings) -> dict[str, str]:
    """Map spellings to their main one: that which was so earlier, else the most frequent."""
    forms = [_loose_form(value) for value in counts]
    if len(sizes := Counter(forms)) == len(forms):
        return {}
    alike = [value for value, form in zip(counts, forms, strict=True) if sizes[form] > 1]
    mains = set(earlier.values)
    alike.sort(key=lambda value: (value not in mains, -counts[value]))
    return Spellings().extended(alike).variants


def _loose_form(value: Any) -> object:
    """Return what is left of a text without its case, or the number that it spells."""
    if not isinstance(value, str):
        return value
    if _NUMERAL.fullmatch(value):
        return Decimal(value.replace(",", "."))  # A float would confuse long codes.
    # In capitals ß is SS, and Turkish has two kinds of i.
    return value.upper() if value.isascii() else value.casefold().upper().replace("I\u0307", "I")


def _same_word(a: str, b: str) -> bool:
    """Tell whether a word, and a text of the same loose form, differ in case alone."""
    # Capitals cannot tell "Maße" from "Masse", or "kır" from "kir". Small letters can.
    titles = {text.replace("İ", "I").title() for text in (a, b)}
    return (a.isupper() or b.isupper() or len(titles) == 1) and has_word(b)


def is_numeral(value: object) -> bool:
    return isinstance(value, str) and bool(_NUMERAL.fullmatch(value))


def has_word(text: str) -> bool:
    """Tell whether letter case means nothing in a text, as it may in a code."""
    return text.lower() in _SHORT_WORDS or any(map(_is_word, _LETTERS.findall(text)))


def _is_word(letters: str) -> bool:
    # Genotypes such as AaBb and ratings such as Aaa have each letter at least twice running.
    if all(len(list(run)) > 1 for _, run in groupby(letters.lower())):
        return False
    return len(letters) >= _LONG_WORD or letters.isupper() or letters[1:].islower()
