"""Which targets look wrong."""

import math

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.calibration import spread
from vizinho.learn.dataset import Dataset, Sample, concatenated
from vizinho.learn.scores import class_share
from vizinho.learn.splits import leave_one_out
from vizinho.models.learning import Audit, AuditRequest, Suspect
from vizinho.predict import Voting, decide

# A judgement: among this many, an unusual row finds some of its class, and a mislabelled one none.
DEFAULT_K = 30
# Each row costs a search, so past this a seeded sample is audited.
MAX_ROWS = 100_000
# Among rows whose class gets no vote, this puts first those whose neighbours agree most.
SMOOTHING = 0.01


def audit(dataset: Dataset, request: AuditRequest) -> Audit:
    """List the rows whose neighbours most disagree with their target."""
    k = request.k or min(DEFAULT_K, math.isqrt(dataset.rows) or 1)
    if k >= dataset.rows:
        raise InvalidInputError(
            f"Judging a row by {k} others takes {k + 1} rows, and there are {dataset.rows}; "
            "add rows or lower k.",
            json_pointer("k") if request.k else None,
        )
    rows = dataset.sample(MAX_ROWS)
    classify = dataset.voting.task == "classification"
    suggested, disagreement = (_audit_classes if classify else _audit_numbers)(dataset, rows, k)

    worst = np.argsort(-disagreement, kind="stable")[: request.limit]
    worst = worst[disagreement[worst] > 0]
    listed = zip(
        rows.ids[worst].tolist(),
        dataset.labels(rows.targets[worst]),
        dataset.labels(suggested[worst]) if classify else suggested[worst].tolist(),
        disagreement[worst].tolist(),
        strict=True,
    )
    sampled = f"A seeded sample of {rows.size:,} of the {dataset.rows:,} rows was audited"
    return Audit(
        rows=[
            Suspect(id=row_id, target=target, suggested=suggestion, disagreement=score)
            for row_id, target, suggestion, score in listed
        ],
        audited_rows=rows.size,
        notes=[sampled] if rows.size < dataset.rows else [],
    )


def _audit_classes(dataset: Dataset, rows: Sample, k: int) -> tuple[Targets, Floats]:
    """Suggest the winner of the vote, and compare its share with that of the row's own class."""
    # Under 1/d, a single mislabelled duplicate would outvote everyone.
    voting = Voting("classification", k, "triangular", "mean")
    winners, shares = [], []
    for piece, found in leave_one_out(dataset, rows, voting.reach):
        outcome = decide(found, voting)
        winners.append(outcome.predictions)
        compared = outcome.predictions, piece.targets
        shares.append([class_share(classes, found, outcome) for classes in compared])
    best, own = np.hstack(shares)
    return concatenated(winners), ((best - own) * (1 + SMOOTHING) / (best + SMOOTHING)).clip(0, 1)


def _audit_numbers(dataset: Dataset, rows: Sample, k: int) -> tuple[Floats, Floats]:
    """Suggest the median, which other wrong rows barely move; compare the gap with the spread."""
    voting = Voting("regression", k, "triangular", "median")
    pieces = []
    for _, found in leave_one_out(dataset, rows, voting.reach):
        outcome = decide(found, voting)
        pieces.append([outcome.predictions, spread(found, outcome)])
    medians, spreads = np.hstack(pieces)
    gaps = np.abs(medians - rows.targets)
    scales = spreads + (gaps.mean() or 1.0)
    return medians, gaps / (gaps + scales)
