"""Which rows may be used to predict which: leave-one-out, and the held-out rows."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vizinho.arrays import Ints, Mask, Targets
from vizinho.errors import InvalidInputError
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


def with_judges(pieces: Iterable[tuple[Sample, Voters]]) -> Iterator[tuple[Sample, Voters]]:
    """Leave out the rows that nobody may judge, such as the earliest."""
    for rows, voters in pieces:
        has_judge = np.asarray((voters.distances[:, :1] < np.inf).any(axis=1))
        if has_judge.all():
            yield rows, voters
        elif has_judge.any():
            kept = (None if part is None else part[has_judge] for part in voters)
            yield rows.take(has_judge), Voters._make(kept)


def judged(
    source: VoterSource, rows: Sample, k: int, *, offsets: bool = False
) -> Iterator[tuple[Sample, Voters]]:
    """As `leave_one_out`, but only rows that have a judge, and refuse if none has."""
    piece = None
    for piece in with_judges(leave_one_out(source, rows, k, offsets=offsets)):
        yield piece
    if piece is None:
        raise InvalidInputError(
            "Too few rows: none has another to be judged by. Under `group` that takes two groups, "
            "under `time` two times, and under a filter two rows that pass it."
        )


def unjudged_notes(dataset: Dataset, judged_rows: int, rows: int) -> list[str]:
    lacking = "earlier row" if dataset.split == "time" else "row of another group"
    note = f"Rows with no {lacking} to be judged by were left out: {rows - judged_rows:,}"
    return [note] if judged_rows < rows else []


def evenly_by_class(targets: Targets, limit: int) -> Ints:
    """Choose up to `limit` rows, in order: as many of each class, or all that a rare one has."""
    shuffled = np.random.default_rng(0).permutation(len(targets))
    by_class = shuffled[targets[shuffled].argsort(kind="stable")]
    classes = targets[by_class]
    turns = np.arange(len(classes)) - np.searchsorted(classes, classes)
    return np.sort(by_class[turns.argsort(kind="stable")[:limit]])


def others_than(own: Ints, found: Ints) -> Mask:
    """Mark all but one in each row's list of neighbours: all but the row itself."""
    others: Mask = found != own[:, None]
    # Enough earlier duplicates push a row out of its own list; then the last one is dropped.
    others[others.all(axis=1), -1] = False
    return others
