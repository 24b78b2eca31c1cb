"""Free text is a unit vector: TF-IDF of character n-grams, by the hashing trick.

N-grams of characters need no word list, so they serve any language and survive typing mistakes.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, model_validator

from vizinho.arrays import Floats
from vizinho.encoding.kinds.base import ColumnEncoder, Dimension, FitOptions
from vizinho.kernels import In1D, Out2D, kernel
from vizinho.tables.column import Column

# Stored fits depend on all four, which is why Python's and Polars' hashes will not do.
# The multiplier is 2⁶⁴ over the golden ratio, as in Fibonacci hashing.
_BUCKETS, _LONGEST = 1024, 4
_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
# Judgements: the first bounds a fit's time, and the second keeps the terms in the cache.
_FITTED_TEXTS, _TEXTS_AT_ONCE = 50_000, 32
_ACCENTS = re.compile("[\u0300-\u036f]")
# Chinese and Japanese leave no spaces between words, and one character may be a word.
_IDEOGRAPHS = "\u3400-\u9fff"
_PUNCTUATION = "!-/:-@\\[-`{-~¡«»¿\u060c\u061f\u0964\u2010-\u205e\u3001\u3002"


class _Ngrams(NamedTuple):
    shortest: int
    standing_alone: re.Pattern[str]
    """The characters that count as a word each."""


# Stored fits name these by number. On Banking77's training file, the second gains 1 point of
# accuracy from all rows and 2.5 from ten a class, mostly as "card?" then ends as "card" does.
_NGRAMS = {
    1: _Ngrams(3, re.compile(f"([{_IDEOGRAPHS}])")),
    2: _Ngrams(2, re.compile(f"([{_IDEOGRAPHS}{_PUNCTUATION}])")),
}


class TextFit(BaseModel):
    idf: list[float]
    """Each bucket's smoothed inverse document frequency."""
    ngrams: Literal[1, 2] = 2
    weight: float = 1.0
    """The length of the column's vectors."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        return {"idf": stored, "ngrams": 1} if isinstance(stored, list) else stored


class TextEncoder(ColumnEncoder):
    stored_in = "text_fits"
    width = _BUCKETS

    def __init__(self, column: Column, fit: TextFit, start: int) -> None:
        super().__init__(column, fit, start)
        self._idf, self._ngrams, self.weight = np.array(fit.idf), _NGRAMS[fit.ngrams], fit.weight

    @classmethod
    def fit(cls, cells: pl.Series, options: FitOptions) -> TextFit:
        """Fit to evenly spaced rows."""
        # Unnamed, or Polars would take a name such as ^a$ for a pattern.
        texts = cells.alias("").gather_every(len(cells) // _FITTED_TEXTS + 1).to_list()
        frequencies = np.zeros(_BUCKETS)
        for _, terms in _term_frequencies(texts, _NGRAMS[2]):
            frequencies += np.count_nonzero(terms, axis=0)
        return TextFit(idf=(np.log((1 + len(texts)) / (1 + frequencies)) + 1).tolist())

    def dimensions(self) -> list[Dimension]:
        return [self.dimension(str(bucket)) for bucket in range(_BUCKETS)]

    def dimension(self, part: str) -> Dimension:
        return Dimension(self.name, part, "text", scale=1 / self.weight)

    def encode_values(self, values: list[str | None], vectors: Floats) -> None:
        for rows, terms in _term_frequencies(values, self._ngrams):
            terms *= self._idf
            # A length is at least 1, unless all of a text's n-grams cancel.
            lengths = np.sqrt(np.square(terms).sum(axis=1, keepdims=True)).clip(1)
            np.divide(terms, lengths / self.weight, vectors[rows, self.start :][:, :_BUCKETS])


def _normalized(texts: list[str | None], ngrams: _Ngrams) -> str:
    """Return the texts' words between single spaces, with a zero after each text."""
    # A text's own zeros go with the accents, as a grapheme joiner does.
    joined = "\0".join([(text or "").replace("\0", "\u034f") for text in texts])
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", joined)).casefold()
    spaced = " ".join(ngrams.standing_alone.split(plain)).split("\0")
    # An empty text gets an n-gram of its own: as a zero vector it would be everyone's neighbour.
    return "".join([f" {' '.join(text.split()) or ' '} \0" for text in spaced])


def _term_frequencies(texts: list[str | None], ngrams: _Ngrams) -> Iterator[tuple[slice, Floats]]:
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        letters = np.frombuffer(
            _normalized(some, ngrams).encode("utf-32-le", "surrogatepass"), "<u4"
        )
        terms = np.zeros((len(some), _BUCKETS))
        _hash_ngrams(letters, ngrams.shortest, terms)
        yield slice(start, start + len(some)), terms


@kernel(nogil=False, _nrt=False)
def _hash_ngrams(letters: In1D[NDArray[np.uint32]], shortest: int, terms: Out2D[Floats]) -> None:
    """Write the signed square root of each bucket's count. A zero ends each text's letters."""
    row = 0
    for start in range(len(letters)):
        hashed = np.uint64(0)
        for at in range(start, start + _LONGEST):
            if letters[at] == 0:
                break
            hashed = (hashed ^ letters[at]) * _MULTIPLIER
            hashed ^= hashed >> _SHIFT
            if at + 1 - start >= shortest:
                # With a sign for each n-gram, collisions cancel; else all long texts look alike.
                terms[row, hashed % np.uint64(_BUCKETS)] += 1 - 2 * (np.int64(hashed) < 0)
        row += letters[start] == 0
    for row in range(len(terms)):
        for bucket in range(_BUCKETS):
            terms[row, bucket] = np.copysign(np.sqrt(abs(terms[row, bucket])), terms[row, bucket])
