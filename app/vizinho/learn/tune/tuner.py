"""Tuning: find the distance, then k, weighting and aggregator, and score them on held-out rows."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from vizinho.errors import InvalidInputError
from vizinho.learn.dataset import Dataset, Sample, VoterSource
from vizinho.learn.scores import score_pieces
from vizinho.learn.splits import is_held_out, leave_one_out
from vizinho.learn.tune.candidates import learn_distances
from vizinho.learn.tune.cross_validation import CrossValidation, SampleIndex, parts_in_time
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tuning import Tuning
from vizinho.models.learning import Progress, Score
from vizinho.predict import Voting
from vizinho.search import Metric

MIN_ROWS = 4
# With fewer rows to learn from, a learned distance is mostly luck.
MIN_TRAIN_ROWS = 40
# The rows held in memory: no more than this, nor than the time allows.
MAX_ROWS, MAX_CELLS, CELLS_PER_SECOND = 100_000, 16_000_000, 1_200_000
# What a row costs whatever its width, mostly in ramps.
CELLS_PER_ROW = 150
# With this many rows an accuracy has a standard error of at most 0.007.
MAX_HELD_OUT_ROWS = 6_000
# Folds stop once this many rows have been scored.
FOLDS, VALIDATION_ROWS = 5, 2_500


class Tuned(NamedTuple):
    """What to store, and the scores of the old and new settings on the same held-out rows."""

    tuning: Tuning | None
    metric: Metric
    voting: Voting
    before: Score
    after: Score
    notes: list[str]
    importance: dict[str, float]
    """From the learned distance, even if it did not beat the plain one."""


def tune(dataset: Dataset, seconds: float, report: Callable[[Progress], None]) -> Tuned:
    """Find better settings in about `seconds`, storing nothing. `report` may raise to cancel."""
    budget = TimeBudget(seconds, report)
    budget.announce("sampling rows")
    cells = min(MAX_CELLS, CELLS_PER_SECOND * seconds)
    limit = cells / (dataset.encoder.width + CELLS_PER_ROW)
    rows = dataset.sample(int(np.clip(limit, 200, MAX_ROWS)))
    is_held = is_held_out(rows.ids)
    held_out, train = rows.take(is_held).thinned(MAX_HELD_OUT_ROWS), rows.take(~is_held)
    if not held_out.size or train.size < MIN_ROWS:
        raise InvalidInputError(
            f"{dataset.rows} rows are too few to tune on, as a quarter is set aside to judge the "
            "result; add rows, or compare settings with evaluate."
        )

    plain = dataset.tuning.replaces if dataset.tuning else dataset.metric
    scoring = budget.part(seconds * 0.12, (0.0, 0.1))
    is_whole = rows.size == dataset.rows
    old = dataset if is_whole else SampleIndex(dataset, rows, dataset.tuning, plain)
    before, held_out = _score(old, held_out, dataset.voting, scoring)
    # The new settings may well be slower to score than the old.
    reserve = min(seconds * 0.3, seconds * 0.05 + 2 * scoring.used)

    choosing = budget.part(budget.left - reserve, (0.1, 0.95))
    # On matrices this small, more threads only spin, on cores that predictions need.
    with threadpool_limits(1, "blas"):
        tuning, voting, importance = _choose(dataset, train, plain, choosing)
    budget.announce("scoring the new settings", 0.95)
    after, _ = _score(SampleIndex(dataset, rows, tuning, plain), held_out, voting, None)
    budget.announce("done", 1.0)

    notes = [f"before and after come from {held_out.size:,} rows that tuning did not learn from"]
    if held_out.size < 200:
        notes[0] += "; with so few, a small difference may be chance"
    if not is_whole:
        notes.append(
            f"Tuning and both scores used a sample of {rows.size:,} of the {dataset.rows:,} rows; "
            "predictions use them all"
        )
    if not tuning:
        reason = _reason_to_keep(plain, train) or "no learned one did clearly better"
        notes.append(f"The {plain.name} distance was kept: {reason}")
    return Tuned(tuning, Metric() if tuning else plain, voting, before, after, notes, importance)


def _choose(
    dataset: Dataset, rows: Sample, plain: Metric, budget: TimeBudget
) -> tuple[Tuning | None, Voting, dict[str, float]]:
    """Cross-validate the plain and the learned distances, then learn the winner from all rows."""
    task = dataset.voting.task
    comparison = CrossValidation(task, rows, dataset.encoder)
    untuned = SampleIndex(dataset, rows, None, plain)
    if _reason_to_keep(plain, rows):
        comparison.run([untuned], rows.thinned(4 * VALIDATION_ROWS), budget)
        return None, comparison.winner()[1], {}

    count = min(FOLDS, -(-VALIDATION_ROWS * FOLDS // rows.size))
    folds = np.random.default_rng(0).permutation(rows.size) % FOLDS
    allowance = budget.left * 0.35
    for fold in range(count):
        fold_budget = budget.part(budget.left, (0.7 * fold / count, 0.7 * (fold + 1) / count))
        training = fold_budget.part(allowance, (0.0, 0.8))
        encoder, is_train = dataset.encoder, folds != fold
        learned = list(learn_distances(rows.take(is_train), encoder, plain, task, training))
        validating = fold_budget.part(allowance * 0.7, (0.8, 1.0))
        candidates = [untuned, *(SampleIndex(dataset, rows, tuning, plain) for tuning in learned)]
        comparison.run(candidates, rows.take(~is_train).thinned(2 * VALIDATION_ROWS), validating)
        # Another fold must leave time to train the winner on all rows.
        if budget.left < 2.3 * fold_budget.used:
            break

    winner, voting = comparison.winner()
    if winner == 0:
        return None, voting, learned[0].importance
    tuning = learned[winner - 1]
    if budget.left > allowance / 2:
        last = budget.part(budget.left, (0.7, 1.0))
        *_, tuning = islice(learn_distances(rows, dataset.encoder, plain, task, last), winner)
    return tuning, voting, tuning.importance


def _score(
    source: VoterSource, rows: Sample, voting: Voting, budget: TimeBudget | None
) -> tuple[Score, Sample]:
    """Score the rows, or those that the budget allows, and return which they were."""
    parts = parts_in_time(rows, budget, "scoring the present settings") if budget else [rows]
    reach, offsets = voting.reach, voting.needs_offsets
    pieces = [one for part in parts for one in leave_one_out(source, part, reach, offsets=offsets)]
    scored = np.concatenate([piece.positions for piece, _ in pieces])
    return score_pieces(pieces, voting, None), rows.take(np.isin(rows.positions, scored))


def _reason_to_keep(metric: Metric, rows: Sample) -> str | None:
    if metric.name == "haversine":
        return "kilometres mean something as they are"
    if rows.size < MIN_TRAIN_ROWS:
        return "there are too few rows to learn another"
    return None
