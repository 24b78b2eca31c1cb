"""Which targets look wrong."""

import math
from collections.abc import Sequence

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.dataset import Dataset, Sample, concatenated
from vizinho.learn.intervals import spread
from vizinho.learn.scores import class_share, classes_of
from vizinho.learn.splits import evenly_by_class, judged, unjudged_notes
from vizinho.models.learning import Audit, AuditRequest, Suspect, by_target
from vizinho.predict import Voters, Voting, decide

# A judgement: among this many, an unusual row finds some of its class, and a mislabelled one none.
DEFAULT_K = 30
# Each row costs a search, so past this a seeded sample is audited.
MAX_ROWS = 100_000
# Among rows whose class gets no vote, this puts first those whose neighbours agree most.
SMOOTHING = 0.01
# Enough to tell which classes overlap others.
OVERLAP_ROWS = 2_000


def audit(targets: Sequence[Dataset], request: AuditRequest) -> Audit:
    """List the rows whose neighbours most disagree with their target."""
    return by_target({one.target: _audit(one, request) for one in targets})


def _audit(dataset: Dataset, request: AuditRequest) -> Audit:
    k = request.k or min(DEFAULT_K, math.isqrt(dataset.rows) or 1)
    if k >= dataset.rows:
        raise InvalidInputError(
            f"Judging a row by {k} others takes {k + 1} rows, and there are {dataset.rows}; "
            "add rows or lower k.",
            json_pointer("k") if request.k else None,
        )
    rows = dataset.sample(MAX_ROWS)
    classify = dataset.voting.task == "classification"
    judge = _ClassJudge(dataset, rows, k) if classify else _NumberJudge(k)
    places, suggestions, measures = [], [], []
    for piece, voters in judged(dataset, rows, judge.voting.reach):
        suggested, measured = judge.measure(piece.targets, voters)
        places.append(np.searchsorted(rows.positions, piece.positions))
        suggestions.append(suggested)
        # The earliest rows have few judges, which easily agree by chance.
        measures.append([(voters.distances[:, :k] < math.inf).mean(axis=1), *measured])
    audited = np.concatenate(places)
    notes = unjudged_notes(dataset, len(audited), rows.size)
    share_of_k, *measured = np.hstack(measures)
    suggested, disagreement = concatenated(suggestions), share_of_k * judge.disagreement(*measured)

    worst = np.argsort(-disagreement, kind="stable")[: request.limit]
    worst = worst[disagreement[worst] > 0]
    listed = zip(
        rows.ids[audited[worst]].tolist(),
        dataset.labels(rows.targets[audited[worst]]),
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
        audited_rows=len(audited),
        notes=[sampled, *notes] if rows.size < dataset.rows else notes,
    )


class _NumberJudge:
    """Suggests the median, which other wrong rows barely move; compares the gap with the spread."""

    def __init__(self, k: int) -> None:
        self.voting = Voting("regression", k, "triangular", "median")

    def measure(self, truth: Targets, voters: Voters) -> tuple[Targets, list[Floats]]:
        outcome = decide(voters, self.voting)
        gaps = np.abs(np.subtract(outcome.predictions, truth, dtype=np.float64))
        return outcome.predictions, [gaps, spread(voters, outcome)]

    def disagreement(self, *measures: Floats) -> Floats:
        gaps, spreads = measures
        return np.asarray(gaps / (gaps + spreads + (gaps.mean() or 1.0)))


class _ClassJudge:
    """Suggests the winner of the vote, and compares its share with that of the row's own class.

    A rare class that overlaps a common one loses most votes with no label wrong. So its votes are
    boosted by its rarity, and a row of it that loses even so is doubted less. The constants are
    judgements. They trade listing such rows against finding flipped ones, and
    `bench.honest_scores` measures both.
    """

    def __init__(self, dataset: Dataset, rows: Sample, k: int) -> None:
        # Under 1/d, a single mislabelled duplicate would outvote everyone.
        self.voting = Voting("classification", k, "triangular", "mean")
        self._classes, codes = classes_of(rows.targets)
        counts = np.bincount(codes)
        some, most = np.zeros((2, len(counts)))
        sample = rows.take(evenly_by_class(rows.targets, OVERLAP_ROWS))
        for piece, voters in judged(dataset, sample, self.voting.reach):
            plain = voters._replace(class_weights=None)
            own = class_share(piece.targets, plain, decide(plain, self.voting))
            some += np.bincount(self._codes(piece.targets), own > 0.2, len(counts))
            most += np.bincount(self._codes(piece.targets), own > 0.8, len(counts))
        # In a class that stands apart, a row gets most of the vote or, if mislabelled, almost none.
        stands_apart = most > some * 2 / 3
        # With a larger boost, one stray row would outvote all of its neighbours' others.
        self._boosts = np.where(stands_apart, 1, (counts.max() / counts).clip(max=max(1, k / 4)))

    def measure(self, truth: Targets, voters: Voters) -> tuple[Targets, list[Floats]]:
        _, plain = self._lead(truth, voters._replace(class_weights=None))
        winners, boosted = self._lead(
            truth, voters._replace(class_weights=self._boost(voters.targets))
        )
        leniency = np.cbrt(self._boost(winners) / self._boost(truth)).clip(max=1)
        return winners, [boosted * (1 + plain) / 2 * leniency]

    def disagreement(self, *measures: Floats) -> Floats:
        return measures[0]

    def _lead(self, truth: Targets, voters: Voters) -> tuple[Targets, Floats]:
        """Return the winners, and from 0 to 1 how far each is ahead of the row's own class."""
        outcome = decide(voters, self.voting)
        best, own = (class_share(one, voters, outcome) for one in (outcome.predictions, truth))
        return outcome.predictions, ((best - own) * (1 + SMOOTHING) / (best + SMOOTHING)).clip(0, 1)

    def _boost(self, targets: Targets) -> Floats:
        return np.asarray(self._boosts[self._codes(targets)])

    def _codes(self, targets: Targets) -> Ints:
        # A class so rare that the sample lacks it is taken for the next one, to little effect.
        return np.asarray(np.searchsorted(self._classes, targets).clip(max=len(self._classes) - 1))
