"""Intervals and label sets, calibrated on how stored rows fare when they are left out."""

import numpy as np

from vizinho.arrays import Floats, Targets
from vizinho.errors import InvalidInputError, json_pointer
from vizinho.formats.names import listed, quoted
from vizinho.learn.conformal import rows_needed
from vizinho.learn.dataset import Dataset, Sample, concatenated
from vizinho.learn.intervals import Intervals, spread, target_limits
from vizinho.learn.label_sets import WIDER_VOTE, LabelSets, support_for
from vizinho.learn.splits import judged, unlearned_rows
from vizinho.learn.surroundings import surroundings
from vizinho.predict import Outcome, Voters, Voting, decide

# With this many rows, a coverage of 0.9 has a standard error of 0.004.
USUAL_ROWS = 5_000
# Many classes get more, up to a bound on the time; with 100, a class's standard error is 0.03.
ROWS_PER_CLASS, MAX_ROWS = 100, 10_000
# A k in the thousands uses fewer rows, to bound the search; 1,000 give a standard error of 0.01.
MIN_ROWS, MAX_NEIGHBOURS = 1_000, 20_000_000


def reach_for_coverage(voting: Voting) -> int:
    """Return how many neighbours `Calibration.sets` or `intervals` must be given."""
    return max(voting.reach, WIDER_VOTE.reach) if voting.task == "classification" else voting.reach


class Calibration:
    """For one target of one version, under one filter and one way of voting."""

    def __init__(self, dataset: Dataset, voting: Voting) -> None:
        self._k, self._target = voting.k, dataset.target
        self._which_rows = " that tuning did not learn from" if dataset.tuning else ""
        self._intervals: Intervals | None = None
        self._sets: LabelSets | None = None
        if voting.task == "classification":
            self._calibrate_classes(dataset, voting)
        else:
            self._calibrate_numbers(dataset, voting)

    def _calibrate_numbers(self, dataset: Dataset, voting: Voting) -> None:
        pieces = []
        sample = calibration_rows(dataset, USUAL_ROWS, voting.reach)
        for rows, voters in judged(dataset, sample, voting.reach, offsets=voting.needs_offsets):
            outcome = decide(voters, voting)
            errors = np.abs(outcome.predictions - rows.targets)
            around = surroundings(voters, self._k)
            pieces.append([rows.targets, errors, spread(voters, outcome), *around])
        targets, errors, spreads, distances, draws = np.hstack(pieces)
        difficulties = self._fit_difficulties(distances, draws)
        limits = target_limits(targets, dataset.split == "rows")
        self._intervals = Intervals(errors, spreads, difficulties, limits)

    def _calibrate_classes(self, dataset: Dataset, voting: Voting) -> None:
        counts, truths, pieces = dataset.class_counts, [], []
        limit = min(max(USUAL_ROWS, ROWS_PER_CLASS * len(counts)), MAX_ROWS)
        reach = reach_for_coverage(voting)
        sample = calibration_rows(dataset, limit, reach, by_class=True)
        for rows, voters in judged(dataset, sample, reach, offsets=voting.needs_offsets):
            distances, draws = surroundings(voters, self._k)
            support = support_for(rows.targets, voters, decide(voters, voting), draws)
            truths.append(rows.targets)
            pieces.append([support, distances, draws])
        support, distances, draws = np.hstack(pieces)
        difficulties = self._fit_difficulties(distances, draws)
        self._classes, self._labels = np.array([*counts]), dataset.labels
        self._sets = LabelSets(concatenated(truths), support, difficulties, counts)
        self._latest_notes: tuple[float, list[str]] = 0.0, []

    def intervals(self, voters: Voters, outcome: Outcome, coverage: float) -> Floats:
        """Return [low, high] for each query."""
        assert self._intervals
        self._check(coverage)
        difficulties = self._difficulty(*surroundings(voters, self._k))
        return self._intervals.around(voters, outcome, difficulties, coverage)

    def sets(self, voters: Voters, outcome: Outcome, coverage: float) -> list[Targets]:
        """Return each query's plausible classes, likeliest first."""
        assert self._sets
        self._check(coverage)
        distances, draws = surroundings(voters, self._k)
        return self._sets.of(voters, outcome, self._difficulty(distances, draws), draws, coverage)

    def notes(self, coverage: float) -> list[str]:
        """Name the classes that have too few rows for this coverage to hold for each."""
        if not self._sets:
            return []
        self._check(coverage)
        known, notes = self._latest_notes
        if known != coverage:
            lacking = np.setdiff1d(self._classes, self._sets.assured(coverage))
            shown = listed(self._labels(lacking), most=20)
            note = (
                f"In {quoted(self._target)}, coverage may fall short for {shown}: to hold for "
                f"each class, it takes {rows_needed(coverage, spare=1):,} rows of each"
            )
            notes = [note + self._which_rows] if len(lacking) else []
            self._latest_notes = coverage, notes
        return notes

    def _check(self, coverage: float) -> None:
        if (needed := rows_needed(coverage)) > self._rows:
            remedy = "add rows or ask" if needed <= USUAL_ROWS else "ask"
            raise InvalidInputError(
                f"Too few rows for coverage {coverage}: it takes {needed:,} rows{self._which_rows} "
                f"to calibrate on, and there are {self._rows:,}; {remedy} for less.",
                json_pointer("coverage"),
            )

    def _fit_difficulties(self, distances: Floats, draws: Floats) -> Floats:
        self._rows = len(distances)
        self._median = float(np.median(distances) or distances.mean() or 1.0)
        return self._difficulty(distances, draws)

    def _difficulty(self, distances: Floats, draws: Floats) -> Floats:
        """Return a factor that rises from ½ towards 1 with distance, jittered to break ties."""
        return 1 - (1 - 1e-6 * draws) * self._median / (2 * self._median + distances)


def calibration_rows(dataset: Dataset, limit: int, k: int, *, by_class: bool = False) -> Sample:
    """Sample the stored rows; after tuning, only those that it did not learn from."""
    limit = min(limit, max(MIN_ROWS, MAX_NEIGHBOURS // k))
    return unlearned_rows(dataset, limit, by_class=by_class)
