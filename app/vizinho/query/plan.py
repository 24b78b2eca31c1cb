"""A request's options, applied to a snapshot: the one way from instances to predictions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from vizinho.arrays import Floats, Targets
from vizinho.catalog.settings import AGGREGATOR_NEEDS_REGRESSION, too_few_rows
from vizinho.catalog.snapshot import Snapshot
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Outcome, Voters, Voting, decide
from vizinho.query.filters import condition
from vizinho.search import first_unmeasurable
from vizinho.vocabulary import Label

# Instances are answered in slices of about this many neighbours, which bounds the memory.
SLICE_CELLS = 2**20


class Answer(NamedTuple):
    """What was found for some instances."""

    neighbours: Voters
    outcome: Outcome
    intervals: Floats | None = None
    sets: list[Targets] | None = None
    novelty: Floats | None = None


class Plan:
    """Checks the options against the dataset once, then answers any number of instances."""

    def __init__(self, snapshot: Snapshot, options: PredictOptions) -> None:
        self.snapshot = snapshot
        self.options = options
        self.answered = 0
        self.voting = _voting(snapshot, options)
        self.is_regression = self.voting.task == "regression"
        self._is_linear = self.voting.fits_planes
        self._is_calibrated = options.novelty or options.coverage is not None
        self._where = condition(options.where, snapshot.table) if options.where else None
        self.is_plain = not (options.where or self._is_calibrated or self._is_linear)
        """Whether an ordinary search is all the work, so that it can be shared with others."""
        if options.where and self._is_calibrated:
            raise InvalidInputError(
                "`coverage` and `novelty` are calibrated on all the rows, so they cannot be used "
                "with `where`. Leave one out.",
                json_pointer("where"),
            )

    def place(self, encoded: Floats, refuse: Callable[[int, str], Exception]) -> Floats:
        """Return encoded instances as queries. `refuse` words the error for an unusable one."""
        vectors = self.snapshot.space.place(encoded)
        if fault := first_unmeasurable(vectors, self.snapshot.metric):
            raise refuse(*fault)
        return vectors

    def answers(self, vectors: Floats) -> Iterator[Answer]:
        if self._is_calibrated:
            # First, since it reads stored rows, which a write during a long search may remove.
            self.snapshot.calibration(self.voting)
        reach = self.voting.reach
        step = max(1, SLICE_CELLS // (reach * (vectors.shape[1] if self._is_linear else 1)))
        for start in range(0, len(vectors), step):
            queries, ids = vectors[start : start + step], self.options.neighbors
            yield self.answer(
                self.snapshot.nearest(queries, reach, self._where, ids, self._is_linear)
            )

    def answer(self, neighbours: Voters) -> Answer:
        if (matches := neighbours.distances.shape[1]) < self.voting.k:
            raise InvalidInputError(
                f"k is {self.voting.k}, but {matches} rows match `where`. "
                "Lower k or widen the filter.",
                json_pointer("where"),
            )
        outcome = decide(neighbours, self.voting)
        self.answered += len(outcome.predictions)
        if not self._is_calibrated:
            return Answer(neighbours, outcome)
        calibration, coverage = self.snapshot.calibration(self.voting), self.options.coverage
        answer = Answer(neighbours, outcome)
        if coverage and self.is_regression:
            answer = answer._replace(intervals=calibration.intervals(neighbours, outcome, coverage))
        elif coverage:
            answer = answer._replace(sets=calibration.sets(neighbours, outcome, coverage))
        if self.options.novelty:
            answer = answer._replace(novelty=calibration.novelty(neighbours))
        return answer

    def predictions(self, answer: Answer) -> list[Label]:
        predictions = answer.outcome.predictions
        return predictions.tolist() if self.is_regression else self.snapshot.labels(predictions)


def _voting(snapshot: Snapshot, options: PredictOptions) -> Voting:
    default = snapshot.voting
    task, k = options.task or default.task, options.k or default.k
    if k > snapshot.rows:
        raise InvalidInputError(too_few_rows(k, snapshot.rows), json_pointer("k"))
    if task == "regression" and not snapshot.space.has_numeric_target:
        raise InvalidInputError(
            f"`task` `regression` needs a numeric target, and '{snapshot.target}' is not.",
            json_pointer("task"),
        )
    if task == "classification" and options.aggregator:
        raise InvalidInputError(AGGREGATOR_NEEDS_REGRESSION, json_pointer("aggregator"))
    return Voting(
        task, k, options.weights or default.weights, options.aggregator or default.aggregator
    )
