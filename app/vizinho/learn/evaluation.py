"""Leave-one-out scores for every k, weighting and aggregator, from one search."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import get_args

import numpy as np

from vizinho.arrays import Targets
from vizinho.cancellation import stop_if_abandoned
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.baseline import Prior
from vizinho.learn.dataset import Dataset, Sample, concatenated
from vizinho.learn.leaks import leaking_features
from vizinho.learn.scores import Predicted, Scorer, classes_of, error_of
from vizinho.learn.splits import leave_one_out
from vizinho.models.learning import Baseline, Confusion, EvaluateRequest, Evaluation
from vizinho.predict import Voters, Voting, decide
from vizinho.predict.linear import MOST_KEYS
from vizinho.predict.weighting import WITH_LENGTH_SCALE
from vizinho.vocabulary import Aggregator, Weighting

# With this many rows, an accuracy has a standard error of at most 0.004.
MAX_ROWS = 20_000
# In neighbours weighed, about a minute of one core. It bounds memory too.
MAX_WORK = 4_000_000_000
# Up to this much work, `linear` is scored without being asked for.
LIGHT_WORK = 300_000_000
# The matrix grows with the square of the class count.
MAX_CONFUSION_CLASSES = 300
# Those that have no constant to choose. The others are scored when they are named.
DEFAULT_WEIGHTINGS = [name for name in get_args(Weighting) if name not in WITH_LENGTH_SCALE]


def evaluate(dataset: Dataset, request: EvaluateRequest) -> Evaluation:
    """Score each setting by what it predicts for a row when that row is left out."""
    if dataset.rows < 2:
        raise InvalidInputError("Leaving a row out takes at least 2 rows; add some first.")
    notes: list[str] = []
    task = dataset.voting.task
    votings = _settings(dataset, request, notes)
    rows = dataset.sample(MAX_ROWS)
    classes, counts = np.unique(rows.targets, return_counts=True)
    positive = classes[counts.argmin()] if task == "classification" and len(classes) == 2 else None
    scorer = Scorer(rows.targets, rows.weights, task, positive)
    search = _LeaveOneOutSearch(dataset, rows, votings, positive)
    results = [scorer.score(voting, search.predicted(voting)) for voting in votings]
    best = min(range(len(results)), key=lambda index: error_of(results[index]))
    predicted = search.predicted(votings[best])
    results[best] = scorer.score(votings[best], predicted, thresholds=True)

    confusion, prior = None, Prior(rows.targets, rows.weights, task)
    if task == "classification":
        confusion = _confusion(dataset, rows.targets, predicted.predictions, notes)
        [constant] = dataset.labels(prior.constant)
    else:
        constant = float(prior.constant[0])
    guessed = prior.predict(rows.targets, positive)
    baseline = Baseline(prediction=constant, **scorer.measures(guessed))
    return Evaluation(
        results=results,
        best=results[best],
        baseline=baseline,
        confusion=confusion,
        positive=None if positive is None else dataset.labels(np.array([positive]))[0],
        thresholds=results[best].thresholds,
        evaluated_rows=rows.size,
        notes=[*_caveats(dataset, rows, search.duplicates()), *notes],
    )


class _LeaveOneOutSearch:
    """The one search, kept so that any of the settings can be asked for its predictions."""

    def __init__(
        self, dataset: Dataset, rows: Sample, votings: list[Voting], positive: float | None
    ) -> None:
        self._positive = positive
        self._pieces: list[tuple[Targets, Voters]] = []
        # Offsets are too large to keep, so the fits that need them are made as they pass.
        self._fits: dict[Voting, list[Predicted]] = {
            voting: [] for voting in votings if voting.needs_offsets
        }
        reach = max(voting.reach for voting in votings)
        for piece, found in leave_one_out(dataset, rows, reach, offsets=bool(self._fits)):
            for voting, fits in self._fits.items():
                fits.append(self._predict(piece.targets, found, voting))
            self._pieces.append((piece.targets, found._replace(offsets=None, keys=None)))

    def predicted(self, voting: Voting) -> Predicted:
        stop_if_abandoned()
        return Predicted.joined(
            self._fits.get(voting) or [self._predict(*piece, voting) for piece in self._pieces]
        )

    def _predict(self, truth: Targets, voters: Voters, voting: Voting) -> Predicted:
        return Predicted.of(truth, voters, decide(voters, voting), self._positive)

    def duplicates(self) -> int:
        return sum(int((found.distances[:, 0] == 0).sum()) for _, found in self._pieces)


def _settings(dataset: Dataset, request: EvaluateRequest, notes: list[str]) -> list[Voting]:
    """List the settings to score, simplest first, or refuse if they are too many."""
    task, k_max = dataset.voting.task, min(request.k_max, dataset.rows - 1)
    if k_max < request.k_max:
        notes.append(f"k stops at {k_max}: with one row left out, there are no more")
    weightings = dict.fromkeys(request.weights or DEFAULT_WEIGHTINGS)

    def grid(aggregators: Sequence[Aggregator]) -> list[Voting]:
        choices = product(range(1, k_max + 1), weightings, dict.fromkeys(aggregators))
        votings = [Voting(task, *choice) for choice in choices]
        return [voting for voting in votings if voting.is_possible]

    if task == "classification":
        if request.aggregators:
            raise InvalidInputError(
                "aggregators are for regression, and this dataset's task is classification; "
                "leave them out, or upload it with task=regression.",
                json_pointer("aggregators"),
            )
        votings = grid(["mean"])
    else:
        votings = grid(request.aggregators or get_args(Aggregator))
        if not request.aggregators and _work(dataset, votings) > LIGHT_WORK:
            votings = grid(["mean", "median"])
            notes.append("linear is slow to score on this much data; name it in aggregators")

    if not votings:
        raise InvalidInputError(
            "`kriging` needs `mean` in aggregators.", json_pointer("aggregators")
        )
    if (work := _work(dataset, votings)) > MAX_WORK:
        raise InvalidInputError(
            f"These {len(votings):,} settings take {work:,} steps, past the limit of "
            f"{MAX_WORK:,}; lower k_max, or name fewer weights or aggregators.",
            json_pointer("k_max"),
        )
    return votings


def _work(dataset: Dataset, votings: list[Voting]) -> int:
    """Count neighbours weighed. Finding one costs as much as 300, and a fit grows with width."""
    width = dataset.tuning.width if dataset.tuning else dataset.encoder.width
    width += min(votings[-1].k * len(dataset.encoder.sparse_columns), MOST_KEYS)
    weighing = sum(
        k * (1 + width * (8 + min(k, width)) // 20 if aggregator == "linear" else 1)
        + (k * k * (k + 60 + width) // 200 if weights == "kriging" else 0)
        for _, k, weights, aggregator, _, _ in votings
    )
    return min(dataset.rows, MAX_ROWS) * (300 * votings[-1].k + weighing)


def _confusion(
    dataset: Dataset, truth: Targets, predictions: Targets, notes: list[str]
) -> Confusion | None:
    classes, codes = classes_of(concatenated([truth, predictions]))
    if len(classes) > MAX_CONFUSION_CLASSES:
        notes.append(f"There is no confusion matrix for more than {MAX_CONFUSION_CLASSES} classes")
        return None
    matrix = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(matrix, (codes[: len(truth)], codes[len(truth) :]), 1)
    return Confusion(labels=dataset.labels(classes), matrix=matrix.tolist())


def _caveats(dataset: Dataset, rows: Sample, duplicates: int) -> Iterator[str]:
    if duplicates:
        yield (
            f"{duplicates:,} of {rows.size:,} rows have a duplicate at distance zero, which "
            "flatters the scores unless new rows repeat stored ones as often"
        )
    if leaks := leaking_features(rows, dataset.encoder, dataset.voting.task)[:10]:
        yield (
            f"A feature nearly copies {dataset.target}: {'; '.join(leaks)}. If it is not known "
            "when you predict, the scores are flattered: upload with it in ignore"
        )
    if dataset.tuning:
        yield (
            "The distance was tuned on most of these rows, which flatters the scores; "
            "tune's `after` comes from the others"
        )
    if rows.weights is not None:
        yield "Each row counts by its weight, except in the confusion matrix"
