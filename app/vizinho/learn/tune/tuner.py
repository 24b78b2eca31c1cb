"""Tuning: choose a distance and a way of voting, and score them on held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from vizinho.arrays import Ints, Mask
from vizinho.errors import InvalidInputError
from vizinho.learn.dataset import Dataset
from vizinho.learn.hold_out import HoldOut
from vizinho.learn.scores import LEAST_PROBABILITY, Predicted, Scorer
from vizinho.learn.tune.candidates import choose, reason_to_keep
from vizinho.learn.tune.importance import importance
from vizinho.learn.tune.losses import Judged, Losses, for_task, predict
from vizinho.learn.tune.sample_index import SampleIndex
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tune.training_set import TrainingSet
from vizinho.learn.tuning import Tuning
from vizinho.models.learning import Progress, Score, TargetScores, TuneRequest
from vizinho.predict import Voting
from vizinho.search import Metric

MIN_ROWS = 4
# The rows held in memory: no more than this, nor than the time allows.
MAX_ROWS, MAX_CELLS, CELLS_PER_SECOND = 100_000, 16_000_000, 1_200_000
# What a row costs whatever its width, mostly in mapping and indexing it.
CELLS_PER_ROW = 150
# With this many rows an accuracy has a standard error of at most 0.007.
MAX_HELD_OUT_ROWS = 6_000
# However short the time, this many are scored: with fewer, luck would decide what is stored.
MIN_SCORED_ROWS, SCORED_AT_ONCE = 1024, 256
# New settings are refused if they make this many standard errors more mistakes than the old.
MAX_LAG = 1.0


class Tuned(NamedTuple):
    """What to store, and the scores of the old and new settings on the same held-out rows."""

    stored: bool
    """If not, nothing beat the present settings, and the rest describes those."""
    tuning: Tuning | None
    metric: Metric
    voting: Voting
    targets: dict[str, TargetScores]
    notes: list[str]
    importance: dict[str, float]


class _Scored(NamedTuple):
    places: Ints
    scores: list[Score]
    losses: Losses


def tune(datasets: Sequence[Dataset], seconds: float, report: Callable[[Progress], None]) -> Tuned:
    """Find better settings for all of a dataset's targets in about `seconds`, storing nothing.

    `report` may raise to cancel.
    """
    # On matrices this small, more threads only spin, on cores that predictions need.
    with threadpool_limits(1, "blas"):
        return _tune(datasets, TimeBudget(seconds, report))


def _tune(datasets: Sequence[Dataset], budget: TimeBudget) -> Tuned:
    first, seconds = datasets[0], budget.seconds
    budget.announce("sampling rows")
    rows, hold_out, is_free, is_held = _sample(datasets, seconds)
    held = np.random.default_rng(0).permutation(np.flatnonzero(is_held))[:MAX_HELD_OUT_ROWS]
    train = rows.take(is_free)
    if not len(held) or train.size < MIN_ROWS or not len(train.folds[0].train):
        raise _too_few(first)

    # Among several targets, a number's voting has the aggregator.
    present = max((one.voting for one in datasets), key=lambda voting: voting.task == "regression")
    scoring = budget.part(seconds * 0.05, (0.0, 0.05))
    before = _score(datasets, SampleIndex.under(rows, first.tuning), held, present, scoring)
    # The new settings may well be slower to score than the old.
    reserve = min(seconds * 0.3, seconds * 0.1 + 2 * scoring.used)
    choices = choose(train, budget.part(budget.left - reserve, (0.05, 0.9)))
    if not choices:
        raise _too_few(first)

    # If the best is refused, an untuned dataset may still gain by the next.
    for choice in choices[:1] if first.tuning else choices:
        scoring = budget.part(np.inf, (0.9, 0.9))
        index = SampleIndex.under(rows, choice.candidate.tuning)
        after = _score(datasets, index, before.places, choice.voting, scoring, in_time=False)
        if (
            stored := after.losses.total < before.losses.total
            and after.losses.lag_behind(before.losses) <= MAX_LAG
        ):
            break
    else:
        choice, after = choices[0], before
    notes = list(_notes(first, rows.size, len(before.places)))
    shares = importance(train, choice, budget.part(budget.left, (0.95, 1.0)), notes)
    budget.announce("done", 1.0)

    pairs = zip(datasets, before.scores, after.scores, strict=True)
    targets = {one.target: TargetScores(before=old, after=new) for one, old, new in pairs}
    if not stored:
        advice = f". {seconds:g} s is little time, so try more" * (seconds < TuneRequest().seconds)
        notes.append(
            f"Nothing was stored: no settings that were tried beat the present ones{advice}"
        )
        return Tuned(False, first.tuning, first.metric, present, targets, notes, shares)
    if tuning := choice.candidate.tuning:
        tuning = tuning.model_copy(update={"importance": shares, "hold_out": hold_out})
    else:
        reason = reason_to_keep(train) or "no learned one did clearly better"
        notes.append(f"The {rows.metric.name} distance was kept: {reason}")
    voting = for_task(choice.voting, present.task)
    return Tuned(True, tuning, Metric() if tuning else rows.metric, voting, targets, notes, shares)


def _sample(datasets: Sequence[Dataset], seconds: float) -> tuple[TrainingSet, HoldOut, Mask, Mask]:
    """Return the rows, the rule that splits them, and which to learn from and to hold out."""
    first = datasets[0]
    cells = min(MAX_CELLS, CELLS_PER_SECOND * seconds)
    limit = int(np.clip(cells / (first.encoder.width + CELLS_PER_ROW), 200, MAX_ROWS))
    sample = first.sample(limit)
    others = [one.sample(limit)._replace(encoded=sample.encoded) for one in datasets[1:]]
    plain = first.tuning.replaces if first.tuning else first.metric
    missing = {name: count / max(first.rows, 1) for name, count in first.missing.items()}
    tasks = [one.voting.task for one in datasets]
    rows = TrainingSet([sample, *others], tasks, first.encoder, plain, missing)
    earlier = first.tuning.hold_out if first.tuning else None
    hold_out = HoldOut.choose(sample.ids, sample.own, first.group, first.time, earlier)
    return rows, hold_out, *hold_out.split(sample.ids, sample.own)


def _score(
    datasets: Sequence[Dataset], index: SampleIndex, places: Ints, voting: Voting,
    budget: TimeBudget, in_time: bool = True,
) -> _Scored:  # fmt: skip
    """Score the rows, or with `in_time` those that the budget allows."""
    rows, positives = index.rows, [one.positive for one in datasets]
    scored, found = [], []
    for start in range(0, len(places), SCORED_AT_ONCE):
        budget.announce("scoring on held-out rows", start / len(places))
        some, offsets = places[start : start + SCORED_AT_ONCE], voting.reach * voting.needs_offsets
        for piece in index.search(some, voting.reach, offsets):
            judged = Judged.of(rows, *piece)
            scored.append(judged.places)
            found.append(predict(rows, [judged], voting, positives))
        if in_time and not budget.left and start + SCORED_AT_ONCE >= MIN_SCORED_ROWS:
            break
    if not len(places := np.concatenate(scored)):
        raise _too_few(datasets[0])
    predicted = [Predicted.joined(pieces) for pieces in zip(*found, strict=True)]
    weights = None if rows.weights is None else rows.weights[places]
    scores = [
        Scorer(values[places], weights, task, positive).score(
            for_task(voting, task), own, thresholds=True
        )
        for (task, values, _), positive, own in zip(rows.targets, positives, predicted, strict=True)
    ]
    return _Scored(places, scores, Losses.of(rows, places, predicted, LEAST_PROBABILITY))


def _too_few(dataset: Dataset) -> InvalidInputError:
    what = {"rows": "", "group": ", or their groups,", "time": ", or their times,"}[dataset.split]
    return InvalidInputError(
        f"{dataset.rows} rows{what} are too few to tune on, as some are set aside to judge the "
        "result; add rows, or compare settings with evaluate."
    )


def _notes(dataset: Dataset, sampled: int, scored: int) -> Iterator[str]:
    which = {"rows": "", "group": ", in groups of their own", "time": ", the latest ones"}
    note = f"before and after come from {scored:,} rows that tuning did not learn from"
    yield (
        note
        + which[dataset.split]
        + "; with so few, a small difference may be chance" * (scored < 200)
    )
    if sampled < dataset.rows:
        yield (
            f"Tuning and both scores used a sample of {sampled:,} of the {dataset.rows:,} rows; "
            "predictions use them all"
        )
