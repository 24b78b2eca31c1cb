"""Free text is a unit vector: TF-IDF of character n-grams, by the hashing trick.

N-grams of characters need no word list, so they serve any language and survive typing mistakes.
"""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import polars as pl

from vizinho.arrays import Floats
from vizinho.encoding.kinds.base import ColumnEncoder, Dimension, FitOptions
from vizinho.tables.column import Column

# Stored fits depend on all four, which is why Python's and Polars' hashes will not do.
# The multiplier is 2⁶⁴ over the golden ratio, as in Fibonacci hashing.
_BUCKETS, _NGRAM_LENGTHS = 1024, (3, 4)
_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
# Judgements: the first bounds a fit's time, and the second keeps the counts to 2 MB.
_FITTED_TEXTS, _TEXTS_AT_ONCE = 50_000, 256
_ACCENTS = re.compile("[\u0300-\u036f\0]")
# Chinese and Japanese leave no spaces between words, and one character may be a word.
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")


class TextEncoder(ColumnEncoder):
    stored_in = "text_fits"
    width = _BUCKETS

    def __init__(self, column: Column, fit: list[float], start: int) -> None:
        super().__init__(column, fit, start)
        self._idf = np.array(fit)

    @classmethod
    def fit(cls, cells: pl.Series, options: FitOptions) -> list[float]:
        """Return each bucket's smoothed inverse document frequency, from evenly spaced rows."""
        # Unnamed, or Polars would take a name such as ^a$ for a pattern.
        texts = cells.alias("").gather_every(len(cells) // _FITTED_TEXTS + 1).to_list()
        frequencies = np.zeros(_BUCKETS)
        for _, counts in _ngram_counts(texts):
            frequencies += np.count_nonzero(counts, axis=0)
        return [float(idf) for idf in np.log((1 + len(texts)) / (1 + frequencies)) + 1]

    def dimensions(self) -> list[Dimension]:
        return [Dimension(self.name, str(bucket), "text") for bucket in range(_BUCKETS)]

    def encode_values(self, values: list[str | None], vectors: Floats) -> None:
        """Write unit vectors, so that the column weighs about as much as any other."""
        for rows, counts in _ngram_counts(values):
            weighted = np.copysign(np.sqrt(np.abs(counts)), counts) * self._idf
            # A text has an odd number of n-grams, so their signs never all cancel.
            lengths = np.sqrt(np.square(weighted).sum(axis=1, keepdims=True))
            vectors[rows, self.start : self.start + _BUCKETS] = weighted / lengths


def _normalized(text: str | None) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text or "")).casefold()
    words = _IDEOGRAPH.sub(r" \g<0> ", plain).split()
    # An empty text gets an n-gram of its own: as a zero vector it would be everyone's neighbour.
    return f" {' '.join(words) or ' '} \0"


def _ngram_counts(texts: list[str | None]) -> Iterator[tuple[slice, Floats]]:
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        joined = "".join(map(_normalized, some)).encode("utf-32-le", "surrogatepass")
        letters = np.frombuffer(joined, "<u4")
        rows = np.cumsum(letters == 0)
        hashes, whole = np.zeros(len(letters), np.uint64), np.ones(len(letters), np.bool_)
        counts = np.zeros(len(some) * _BUCKETS)
        for length in range(1, max(_NGRAM_LENGTHS) + 1):
            last = letters[length - 1 :]
            hashes = (hashes[: len(last)] ^ last) * _MULTIPLIER
            hashes ^= hashes >> _SHIFT
            whole = whole[: len(last)] & (last != 0)
            if length in _NGRAM_LENGTHS:
                ngrams = hashes[whole].view(np.int64)
                slots = rows[: len(last)][whole] * _BUCKETS + ngrams % _BUCKETS
                # With a sign for each n-gram, collisions cancel; else all long texts look alike.
                counts += np.bincount(slots, np.where(ngrams < 0, -1.0, 1.0), len(counts))
        yield slice(start, start + len(some)), counts.reshape(len(some), _BUCKETS)
