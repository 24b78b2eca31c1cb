"""Which rows may be used to predict which: leave-one-out, and the held-out rows."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Ints, Mask
from vizinho.learn.dataset import Dataset, Sample, VoterSource
from vizinho.predict import Voters

# Stored tunings were trained on the other three quarters, so this cannot change.
HELD_OUT_ONE_IN = 4
# Numbers that one search may return (16 MB), so that memory does not grow with rows x k x width.
PIECE_CELLS = 2_000_000


def is_held_out(ids: NDArray[Any]) -> Mask:
    """Tell which rows tuning never trains on, so that they can score and calibrate it.

    It follows from the id alone, and so holds through appends, replacements and further tunings.
    """
    digests = np.array([zlib.crc32(str(row_id).encode()) for row_id in ids.tolist()], np.int64)
    return digests < 2**32 // HELD_OUT_ONE_IN


def unlearned_rows(dataset: Dataset, limit: int) -> Sample:
    """Sample about `limit` stored rows, or fewer, that no learned distance was trained on."""
    if not dataset.tuning:
        return dataset.sample(limit)
    rows = dataset.sample(limit * HELD_OUT_ONE_IN)
    return rows.take(is_held_out(rows.ids))


def leave_one_out(
    source: VoterSource, rows: Sample, k: int, *, offsets: bool = False
) -> Iterator[tuple[Sample, Voters]]:
    """Yield the rows piece by piece, each with the k nearest rows that may judge it."""
    cells = (k + 1) * (2 * rows.encoded.shape[1] if offsets else 4)
    step = max(1, PIECE_CELLS // cells)
    for start in range(0, rows.size, step):
        piece = rows.take(slice(start, start + step))
        yield piece, source.find_judges(piece, k, offsets=offsets)


def others_than(own: Ints, found: Ints) -> Mask:
    """Mark all but one in each row's list of neighbours: all but the row itself."""
    others: Mask = found != own[:, None]
    # Enough earlier duplicates push a row out of its own list; then the last one is dropped.
    others[others.all(axis=1), -1] = False
    return others
