"""Tuning: find the distance, then k, weighting and aggregator, and say honestly what it gained."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from vizinho.errors import InvalidInputError
from vizinho.learn.dataset import Dataset, Sample, Searchable, joined, leave_one_out
from vizinho.learn.scores import Scorer
from vizinho.learn.tune.distances import learn_distances
from vizinho.learn.tune.time_budget import Budget
from vizinho.learn.tune.trials import Space, Trials, while_there_is_time
from vizinho.learn.tuning import Tuning, is_held_out
from vizinho.models.learning import Progress, Score
from vizinho.predict import Voting, decide
from vizinho.search import Metric

MIN_ROWS = 4
# With fewer rows to learn from, a learned distance is mostly luck.
MIN_LEARNING_ROWS = 40
# The rows held in memory: no more than this, nor than the time allows.
MAX_ROWS, MAX_CELLS, CELLS_PER_SECOND = 100_000, 16_000_000, 1_200_000
# What a row costs whatever its width, mostly in ramps.
CELLS_PER_ROW = 150
MAX_JUDGES = 6_000
FOLDS = 5
# Folds stop once this many rows have been tried.
ENOUGH_TRIALS = 2_500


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
    budget = Budget(seconds, report)
    budget.say("sampling rows")
    cells = min(MAX_CELLS, CELLS_PER_SECOND * seconds)
    limit = cells / (dataset.encoder.width + CELLS_PER_ROW)
    pool = dataset.sample(int(np.clip(limit, 200, MAX_ROWS)))
    held_out = is_held_out(pool.ids)
    judges, pupils = pool.take(held_out).thinned(MAX_JUDGES), pool.take(~held_out)
    if not judges.size or pupils.size < MIN_ROWS:
        raise InvalidInputError(
            f"{dataset.rows} rows are too few to tune on, as a quarter is set aside to judge the "
            "result; add rows, or compare settings with evaluate."
        )

    plain = dataset.tuning.replaces if dataset.tuning else dataset.metric
    scoring = budget.part(seconds * 0.12, (0.0, 0.1))
    old = dataset if pool.size == dataset.rows else Space(dataset, pool, dataset.tuning, plain)
    before, judges = _score(old, judges, dataset.voting, scoring)
    # The new settings may well be slower to score than the old.
    reserve = min(seconds * 0.3, seconds * 0.05 + 2 * scoring.used)

    choosing = budget.part(budget.left - reserve, (0.1, 0.95))
    # On matrices this small, more threads only spin, on cores that predictions need.
    with threadpool_limits(1, "blas"):
        tuning, voting, importance = _choose(dataset, pupils, plain, choosing)
    budget.say("scoring the new settings", 0.95)
    after, _ = _score(Space(dataset, pool, tuning, plain), judges, voting, None)
    budget.say("done", 1.0)

    notes = [f"before and after come from {judges.size:,} rows that tuning did not learn from"]
    if judges.size < 200:
        notes[0] += "; with so few, a small difference may be chance"
    if pool.size < dataset.rows:
        notes.append(
            f"Tuning and both scores used a sample of {pool.size:,} of the {dataset.rows:,} rows; "
            "predictions use them all"
        )
    if not tuning:
        reason = _obstacle(plain, pupils) or "no learned one did clearly better"
        notes.append(f"The {plain.name} distance was kept: {reason}")
    return Tuned(tuning, Metric() if tuning else plain, voting, before, after, notes, importance)


def _choose(
    dataset: Dataset, rows: Sample, plain: Metric, budget: Budget
) -> tuple[Tuning | None, Voting, dict[str, float]]:
    """Cross-validate the plain and the learned distances, then learn the winner from all rows."""
    task = dataset.voting.task
    trials, plain_space = Trials(task, rows), Space(dataset, rows, None, plain)
    if _obstacle(plain, rows):
        trials.run([plain_space], rows.thinned(4 * ENOUGH_TRIALS), budget)
        return None, trials.winner()[1], {}

    folds = np.random.default_rng(0).permutation(rows.size) % FOLDS
    count = min(FOLDS, -(-ENOUGH_TRIALS * FOLDS // rows.size))
    allowance = budget.left * 0.35
    for fold in range(count):
        turn = budget.part(budget.left, (0.7 * fold / count, 0.7 * (fold + 1) / count))
        lesson = turn.part(allowance, (0.0, 0.8))
        learned = list(
            learn_distances(rows.take(folds != fold), dataset.encoder, plain, task, lesson)
        )
        testing = turn.part(allowance * 0.7, (0.8, 1.0))
        spaces = [plain_space, *(Space(dataset, rows, tuning, plain) for tuning in learned)]
        trials.run(spaces, rows.take(folds == fold).thinned(2 * ENOUGH_TRIALS), testing)
        if budget.left < 2.3 * turn.used:
            break

    winner, voting = trials.winner()
    if winner == 0:
        return None, voting, learned[0].importance
    tuning = learned[winner - 1]
    if budget.left > allowance / 2:
        last = budget.part(budget.left, (0.7, 1.0))
        *_, tuning = islice(learn_distances(rows, dataset.encoder, plain, task, last), winner)
    return tuning, voting, tuning.importance


def _score(
    space: Searchable, rows: Sample, voting: Voting, budget: Budget | None
) -> tuple[Score, Sample]:
    """Score the rows, or those that the budget allows, and return which they were."""
    parts = while_there_is_time(rows, budget, "scoring the present settings") if budget else [rows]
    positions, predictions = [], []
    for part in parts:
        for piece, found in leave_one_out(space, part, voting.reach, offsets=voting.fits_planes):
            positions.append(piece.positions)
            predictions.append(decide(found, voting).predictions)
    scored = np.concatenate(positions)
    rows = rows.take(np.isin(rows.positions, scored))
    in_order = joined(predictions)[scored.argsort()]
    return Scorer(rows, voting.task).score(voting, in_order), rows


def _obstacle(metric: Metric, rows: Sample) -> str | None:
    if metric.name == "haversine":
        return "kilometres mean something as they are"
    if rows.size < MIN_LEARNING_ROWS:
        return "there are too few rows to learn another"
    return None
