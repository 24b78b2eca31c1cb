"""Where each feature lies in a vector, and the one computation that puts it there."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats
from vizinho.encoding.fitting import CategoryFit, NumberFit
from vizinho.encoding.text import BUCKETS, encode_texts
from vizinho.formats.names import listed, quoted

# The square of this, summed over any likely width, is still finite.
_LARGEST = 1e150
_SMALLEST_SAFE_SCALE = 1e-40
UNSEEN, NOWHERE = -2, -1


def _loosely(value: str) -> str | float:
    try:
        return float(value.replace(",", "."))
    except ValueError:
        return value.casefold()


class CategoryPlaces:
    """The dimension that each value of a category column sets to one."""

    def __init__(self, fit: CategoryFit, start: int) -> None:
        self.known = dict.fromkeys(fit.rare, start + len(fit.common))
        for place, value in enumerate(fit.common, start):
            self.known[value] = place if fit.width else NOWHERE
        self._alike: dict[str | float, str | None] = {}
        for value in filter(None, self.known):
            self._alike[_loosely(value)] = None if _loosely(value) in self._alike else value

    def alike(self, value: str | None) -> str | None:
        """Return the one known value that differs only in letter case, or as 01 does from 1."""
        return None if value is None else self._alike.get(_loosely(value))

    def place(self, value: str | None) -> int:
        """Return the dimension of a stored value, NOWHERE in a constant column, or UNSEEN."""
        if value in self.known:
            return self.known[value]
        return self.known[alike] if (alike := self.alike(value)) else UNSEEN

    def notes(self, name: str, values: Iterable[str | None]) -> list[str]:
        """Tell what became of the values that no stored row has in this column."""
        new = [value for value in dict.fromkeys(values) if value and value not in self.known]
        notes = []
        if unseen := [value for value in new if not self.alike(value)]:
            what = f"{quoted(name)} {listed(unseen)}"
            notes.append(f"No stored row has {what}: equally far from all values")
        if alike := [value for value in new if self.alike(value)]:
            known = [self.alike(value) for value in alike]
            notes.append(f"In {quoted(name)}, {listed(alike)} counted as {listed(known)}")
        return notes


class TextPlaces(NamedTuple):
    """The dimensions of a text column, and the weight of each."""

    span: slice
    rarity: Floats


class Layout:
    """Numbers, dates and vectors come first, then categories, then text."""

    def __init__(
        self,
        numbers: Sequence[NumberFit],
        categories: Sequence[CategoryFit],
        texts: Sequence[list[float]],
        reverse: bool,
    ) -> None:
        self.medians = np.array([median for fit in numbers for median in fit.medians])
        centers = np.array([center for fit in numbers for center in fit.centers])
        scales = np.array([scale for fit in numbers for scale in fit.scales])
        self.kept = np.flatnonzero(scales)[:: -1 if reverse else 1]
        """For each leading dimension, the raw position that it comes from."""
        # As rows, since NumPy is quickest on one instance when the shapes are the same.
        self.centers, self.scales = centers[None, self.kept], scales[None, self.kept]
        self._picks = reverse or len(self.kept) < len(scales)
        self._scaled = bool(self.centers.any() or (self.scales != 1).any())
        self._may_overflow = bool((self.scales < _SMALLEST_SAFE_SCALE).any())
        width = len(self.kept)
        self.categories: list[CategoryPlaces] = []
        for fit in categories:
            self.categories.append(CategoryPlaces(fit, width))
            width += fit.width
        self.texts: list[TextPlaces] = []
        for rarity in texts:
            self.texts.append(TextPlaces(slice(width, width + BUCKETS), np.array(rarity)))
            width += BUCKETS
        # With only constant features, every row lies at the origin of a line.
        self.width = max(width, 1)
        self._only_numbers = self.width == len(self.kept)

    def impute(self, raw: Floats) -> None:
        """Replace each NaN by the median of its position."""
        np.copyto(raw, self.medians, where=np.isnan(raw))

    def assemble(
        self,
        raw: Floats,
        places: Sequence[Sequence[int]] = (),
        texts: Sequence[Sequence[str | None]] = (),
    ) -> Floats:
        """Return the vectors. `raw` is overwritten; `places` and `texts` go column by column."""
        if self._picks:
            raw = raw.take(self.kept, axis=1)
        if self._may_overflow:
            with np.errstate(over="ignore"):
                raw = ((raw - self.centers) / self.scales).clip(-_LARGEST, _LARGEST)
        elif self._scaled:
            raw -= self.centers
            raw /= self.scales
        if self._only_numbers:
            return raw
        vectors = np.zeros((len(raw), self.width))
        vectors[:, : len(self.kept)] = raw
        for column in places:
            if len(column) > 1:
                ones = np.asarray(column)
                rows = np.flatnonzero(ones >= 0)
                vectors[rows, ones[rows]] = 1
            elif column and column[0] >= 0:
                vectors[0, column[0]] = 1
        if texts:
            for (span, rarity), cells in zip(self.texts, texts, strict=True):
                encode_texts(cells, rarity, vectors[:, span])
        return vectors
