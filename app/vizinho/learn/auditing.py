"""Which targets look wrong."""

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.calibration import share_of, spread
from vizinho.learn.dataset import Dataset, Sample, leave_one_out
from vizinho.models.learning import Audit, AuditRequest, Suspect
from vizinho.predict import Neighbours, Voting, decide

DEFAULT_K = 10
# Each row costs a search, so past these a seeded sample is audited.
MAX_ROWS, MAX_NEIGHBOURS = 100_000, 5_000_000
# The say that is left to a neighbour whose own target is wholly in doubt.
LEAST_TRUST = 0.02


def audit(dataset: Dataset, request: AuditRequest) -> Audit:
    """List the rows whose neighbours most disagree with their target."""
    k = request.k or max(1, min(DEFAULT_K, dataset.rows - 1))
    if k >= dataset.rows:
        raise InvalidInputError(
            f"Judging a row by {k} others takes {k + 1} rows, and there are {dataset.rows}; "
            "add rows or lower k.",
            json_pointer("k") if request.k else None,
        )
    rows = dataset.sample(min(MAX_ROWS, MAX_NEIGHBOURS // k))
    pieces = [found for _, found in leave_one_out(dataset, rows, k + 1)]
    found = Neighbours._make(
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*pieces, strict=True)
    )
    voting = Voting(dataset.voting.task, k, "triangular", "median")
    _, disagreement = _judge(rows, found, voting)
    # A wrong target also makes its neighbours look wrong, so doubted rows get less say.
    suggested, disagreement = _judge(rows, _discounted(found, rows, disagreement), voting)

    worst = np.argsort(-disagreement, kind="stable")[: request.limit]
    worst = worst[disagreement[worst] > 0]
    suggestions = suggested[worst]
    listed = zip(
        rows.ids[worst].tolist(),
        dataset.labels(rows.targets[worst]),
        dataset.labels(suggestions) if voting.task == "classification" else suggestions.tolist(),
        disagreement[worst].tolist(),
        strict=True,
    )
    sampled = f"A seeded sample of {rows.size:,} of the {dataset.rows:,} rows was audited"
    return Audit(
        rows=[
            Suspect(id=row_id, target=target, suggested=suggestion, disagreement=doubt)
            for row_id, target, suggestion, doubt in listed
        ],
        audited_rows=rows.size,
        notes=[sampled] if rows.size < dataset.rows else [],
    )


def _judge(rows: Sample, found: Neighbours, voting: Voting) -> tuple[Targets, Floats]:
    """Return what the neighbours suggest for each row, and from 0 to 1 how much they object."""
    outcome = decide(found, voting)
    if voting.task == "classification":
        own, best = (share_of(c, found, outcome) for c in (rows.targets, outcome.predictions))
        return outcome.predictions, (best - own).clip(0, 1)
    errors = np.abs(outcome.predictions - rows.targets)
    usual = spread(found, outcome) + (errors.mean() or 1.0)
    return outcome.predictions, errors / (errors + 3 * usual)


def _discounted(found: Neighbours, rows: Sample, disagreement: Floats) -> Neighbours:
    places = np.searchsorted(rows.positions, found.positions).clip(max=rows.size - 1)
    audited = rows.positions[places] == found.positions
    trust = np.maximum(1 - disagreement[places] * audited, LEAST_TRUST)
    return found._replace(weights=trust if found.weights is None else trust * found.weights)
