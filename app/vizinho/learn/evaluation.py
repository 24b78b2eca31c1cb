"""Scores of rows that are left out, for every k, weighting and aggregator, from one search."""

from collections.abc import Iterator, Sequence

import numpy as np

from vizinho.arrays import Targets
from vizinho.cancellation import stop_if_abandoned
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.baseline import Prior, baseline_for
from vizinho.learn.confusion import confusion_of
from vizinho.learn.dataset import Dataset, Sample
from vizinho.learn.forward_check import forward_check
from vizinho.learn.grid import MAX_ROWS, check_work, grid, present_voting, stored_beside_grid
from vizinho.learn.leaks import duplicates_note, leaking_features
from vizinho.learn.scores import Predicted, Scorer, error_of
from vizinho.learn.splits import judged, unjudged_notes
from vizinho.models.learning import EvaluateRequest, Evaluation, by_target
from vizinho.predict import Voters, Voting, decide, with_spacings


def evaluate(targets: Sequence[Dataset], request: EvaluateRequest) -> Evaluation:
    """Score each setting by what it predicts for a row from the rows that may judge it."""
    if targets[0].rows < 2:
        raise InvalidInputError("Leaving a row out takes at least 2 rows; add some first.")
    if request.aggregators and all(one.voting.task == "classification" for one in targets):
        raise InvalidInputError(
            "aggregators are for regression, and this dataset's task is classification; "
            "leave them out, or upload it with task=regression.",
            json_pointer("aggregators"),
        )
    notes: dict[str, list[str]] = {one.target: [] for one in targets}
    grids = [(one, grid(one, request, notes[one.target])) for one in targets]
    check_work(grids)
    return by_target(
        {one.target: _evaluate(one, votings, request, notes[one.target]) for one, votings in grids}
    )


def _evaluate(
    dataset: Dataset, votings: list[Voting], request: EvaluateRequest, notes: list[str]
) -> Evaluation:
    task, sample = dataset.voting.task, dataset.sample(MAX_ROWS)
    positive = dataset.positive if task == "classification" else None
    search = _SharedSearch(dataset, sample, votings, positive)
    rows = sample.take(np.isin(sample.positions, search.positions))
    for voting in stored_beside_grid(dataset, request, votings):
        search.add_apart(dataset, rows, voting)
        votings = [*votings, voting]

    scorer = Scorer(rows.targets, rows.weights, task, positive)
    own = present_voting(dataset)
    results = [scorer.score(one, search.predicted(one), thresholds=one == own) for one in votings]
    is_balanced = rows.class_weights is not None
    best = min(range(len(results)), key=lambda at: error_of(results[at], is_balanced))
    predicted = search.predicted(votings[best])
    results[best] = scorer.score(votings[best], predicted, thresholds=True)

    prior = Prior(sample.targets, sample.weights, task)
    confusion = None
    if task == "classification":
        confusion = confusion_of(rows.targets, predicted.predictions, dataset.labels, notes)
    notes += unjudged_notes(dataset, rows.size, sample.size)
    forward = forward_check(dataset, votings[best], positive, predicted, search.positions, notes)
    return Evaluation(
        results=results,
        best=results[best],
        ranked_by=(
            "rmse" if task == "regression" else "balanced_accuracy" if is_balanced else "accuracy"
        ),
        present=results[votings.index(own)] if own in votings else None,
        baseline=prior.scored(scorer, baseline_for(rows, sample, task, positive), dataset.labels),
        confusion=confusion,
        positive=None if positive is None else dataset.labels(np.array([positive]))[0],
        thresholds=results[best].thresholds,
        split=dataset.split,
        forward=forward,
        evaluated_rows=rows.size,
        notes=[*_caveats(dataset, rows, search.duplicates()), *notes],
    )


class _SharedSearch:
    """The one search, kept so that any of the settings can be asked for its predictions."""

    def __init__(
        self, dataset: Dataset, rows: Sample, votings: list[Voting], positive: float | None
    ) -> None:
        self._positive, positions = positive, []
        self._pieces: list[tuple[Targets, Voters]] = []
        # Offsets are too large to keep, so the fits that need them are made as they pass.
        self._fits: dict[Voting, list[Predicted]] = {
            voting: [] for voting in votings if voting.needs_offsets
        }
        reach = max(voting.reach for voting in votings)
        kriged = max((voting.k for voting in votings if voting.weights == "kriging"), default=0)
        for piece, found in judged(dataset, rows, reach, offsets=bool(self._fits)):
            measured = with_spacings(found, kriged) if kriged else found
            for voting, fits in self._fits.items():
                stop_if_abandoned()
                fits.append(self._predict(piece.targets, measured, voting))
            self._pieces.append((piece.targets, found._replace(offsets=None, keys=None)))
            positions.append(piece.positions)
        self.positions = np.concatenate(positions)
        """Those of the rows that have a judge."""

    def add_apart(self, dataset: Dataset, rows: Sample, voting: Voting) -> None:
        """Search again for one more setting, whose k may be too large to keep neighbours for."""
        pieces = judged(dataset, rows, voting.reach, offsets=voting.needs_offsets)
        self._fits[voting] = [self._predict(one.targets, found, voting) for one, found in pieces]

    def predicted(self, voting: Voting) -> Predicted:
        stop_if_abandoned()
        return Predicted.joined(
            self._fits.get(voting) or [self._predict(*piece, voting) for piece in self._pieces]
        )

    def duplicates(self) -> int:
        return sum(int((found.distances[:, 0] == 0).sum()) for _, found in self._pieces)

    def _predict(self, truth: Targets, voters: Voters, voting: Voting) -> Predicted:
        return Predicted.of(truth, voters, decide(voters, voting), self._positive)


def _caveats(dataset: Dataset, rows: Sample, duplicates: int) -> Iterator[str]:
    if duplicates:
        yield duplicates_note(duplicates, rows.size)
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
