"""Which rows may be used to predict which: leave-one-out, and the held-out rows."""

from collections.abc import Iterable, Iterator

import numpy as np

from vizinho.arrays import Ints, Targets
from vizinho.errors import InvalidInputError
from vizinho.learn.dataset import Dataset, Sample
from vizinho.learn.hold_out import MIN_SHARE
from vizinho.predict import Voters

# Numbers that one search may return (16 MB), so that memory does not grow with rows x k x width.
PIECE_CELLS = 2_000_000


def unlearned_rows(dataset: Dataset, limit: int, *, by_class: bool = False) -> Sample:
    """Sample about `limit` stored rows, or fewer, that no learned distance was trained on."""
    dataset = dataset.stratified() if by_class else dataset
    if not dataset.tuning:
        return dataset.sample(limit)
    rows = dataset.sample(round(limit / MIN_SHARE), dataset.tuning.hold_out)
    return rows.take(evenly_by_class(rows.targets, limit)) if by_class else rows.thinned(limit)


def leave_one_out(
    dataset: Dataset, rows: Sample, k: int, *, offsets: bool = False
) -> Iterator[tuple[Sample, Voters]]:
    """Yield the rows piece by piece, each with the k nearest rows that may judge it."""
    cells = (k + 1) * (2 * rows.encoded.shape[1] if offsets else 4)
    step = max(1, PIECE_CELLS // cells)
    for start in range(0, rows.size, step):
        piece = rows.take(slice(start, start + step))
        yield piece, dataset.find_judges(piece, k, offsets=offsets)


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
    dataset: Dataset, rows: Sample, k: int, *, offsets: bool = False
) -> Iterator[tuple[Sample, Voters]]:
    """As `leave_one_out`, but only rows that have a judge, and refuse if none has."""
    piece = None
    for piece in with_judges(leave_one_out(dataset, rows, k, offsets=offsets)):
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
