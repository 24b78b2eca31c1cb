"""Free text as a unit vector: hashed runs of characters, weighted by how rare they are.

Runs of characters need no word list, so they serve any language and survive typing mistakes.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from vizinho.arrays import Floats

BUCKETS = 1024
_RUNS = (3, 4)
_TEXTS_AT_ONCE = 256
_ACCENTS = re.compile("[\u0300-\u036f\0]")
# Chinese and Japanese leave no spaces between words, and one character may be a word.
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")
# Stored encoders depend on these, which is why Python's and Polars' hashes will not do.
_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)


def _fold(text: str | None) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text or "")).casefold()
    words = _IDEOGRAPH.sub(r" \g<0> ", plain).split()
    # An empty text gets a run of its own: as a zero vector it would be everyone's neighbour.
    return f" {' '.join(words) or ' '} \0"


def _counts(texts: Sequence[str | None]) -> Iterator[tuple[slice, Floats]]:
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        joined = "".join(map(_fold, some)).encode("utf-32-le", "surrogatepass")
        letters = np.frombuffer(joined, "<u4")
        rows = np.cumsum(letters == 0)
        hashes, whole = np.zeros(len(letters), np.uint64), np.ones(len(letters), np.bool_)
        counts = np.zeros(len(some) * BUCKETS)
        for length in range(1, max(_RUNS) + 1):
            last = letters[length - 1 :]
            hashes = (hashes[: len(last)] ^ last) * _MULTIPLIER
            hashes ^= hashes >> _SHIFT
            whole = whole[: len(last)] & (last != 0)
            if length in _RUNS:
                runs = hashes[whole].view(np.int64)
                places = rows[: len(last)][whole] * BUCKETS + runs % BUCKETS
                # With a sign for each run, collisions cancel; else all long texts look alike.
                counts += np.bincount(places, np.where(runs < 0, -1.0, 1.0), len(counts))
        yield slice(start, start + len(some)), counts.reshape(len(some), BUCKETS)


def fit_rarity(texts: Sequence[str | None]) -> Floats:
    """Return each bucket's smoothed inverse document frequency."""
    holders = np.zeros(BUCKETS)
    for _, counts in _counts(texts):
        holders += np.count_nonzero(counts, axis=0)
    rarity: Floats = np.log((1 + len(texts)) / (1 + holders)) + 1
    return rarity


def encode_texts(texts: Sequence[str | None], rarity: Floats, out: Floats) -> None:
    """Write a unit vector for each text, so that the column weighs about as much as any other."""
    for rows, counts in _counts(texts):
        weighted = np.copysign(np.sqrt(np.abs(counts)), counts) * rarity
        # A text has an odd number of runs, so their signs never all cancel.
        out[rows] = weighted / np.sqrt(np.square(weighted).sum(axis=1, keepdims=True))
