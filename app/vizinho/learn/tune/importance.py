"""How much the error rises when the distance does without a column."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from vizinho.arrays import Floats
from vizinho.encoding import Encoder
from vizinho.learn.tune.candidates import Choice
from vizinho.learn.tune.losses import Judged, Losses, predict
from vizinho.learn.tune.sample_index import SampleIndex
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tune.training_set import TrainingSet
from vizinho.predict import Voting
from vizinho.search import Metric

# Every column costs a search, so these are few: the rows that vote, and those that are predicted.
MAX_ROWS, MAX_QUERIES, MAX_CELLS = 5_000, 1_000, 1_000_000
MAX_K = 64
# Only this many columns are measured, those that move rows the most; some however short the time.
MAX_COLUMNS, MIN_COLUMNS = 64, 8
# The rows mapped, over all columns, to find those.
SCREENED_ROWS = 10_000


def importance(
    rows: TrainingSet, choice: Choice, budget: TimeBudget, notes: list[str]
) -> dict[str, float]:
    """Return each measured column's share of the rises on validation rows, largest first."""
    if rows.metric.name == "haversine":
        return {}
    columns = _columns(rows.encoder)
    rises, queries = defaultdict[str, float](float), 0
    voting = choice.quick_voting._replace(k=min(choice.quick_voting.k, MAX_K))
    limit = int(np.clip(MAX_CELLS * min(1, budget.left) / rows.encoder.width, 100, MAX_ROWS))
    folds = zip(rows.validated_folds, choice.candidate.by_fold, strict=False)
    for done, (fold, tuning) in enumerate(folds):
        if done and (queries >= MAX_QUERIES or budget.left < budget.used / done):
            break
        asked = fold.validation[: min(MAX_QUERIES, limit // 3)]
        some, queries = rows.take(np.append(asked, fold.train)[:limit]), queries + len(asked)
        project = tuning.bind(rows.encoder) if tuning else np.asarray
        error = partial(_error, some, len(asked), Metric() if tuning else rows.metric, voting)
        whole = error(project(some.encoded))
        for at, name in enumerate(_by_movement(some, columns, project)[:MAX_COLUMNS]):
            budget.announce("measuring each column's importance")
            if not done and at >= MIN_COLUMNS and not budget.left:
                break
            rises[name] += error(project(_without(some, some.encoded, columns[name]))) - whole
    if len(rises) < len(columns):
        why = ", as time ran out" if len(rises) < MAX_COLUMNS else ""
        notes.append(
            f"Importance was measured for only {len(rises)} of {len(columns):,} columns{why}; "
            "the others may matter too"
        )
    total = sum(rise for rise in rises.values() if rise > 0) or 1.0
    ranked = sorted(rises, key=rises.__getitem__, reverse=True)
    return {name: round(max(0.0, rises[name]) / total, 4) for name in ranked}


def _error(rows: TrainingSet, asked: int, metric: Metric, voting: Voting, vectors: Floats) -> float:
    """Return the root of the first rows' loss, which for a number goes as its RMSE."""
    found = SampleIndex(rows, vectors, metric).search(np.arange(asked), voting.reach)
    pieces = [Judged.of(rows, *piece) for piece in found]
    if not len(places := np.concatenate([piece.places for piece in pieces])):
        return 0.0
    return math.sqrt(Losses.of(rows, places, predict(rows, pieces, voting)).total)


def _columns(encoder: Encoder) -> dict[str, list[int]]:
    """Return each column's dimensions. The positions of raw vectors are what users see as such."""
    by_position = len({d.column for d in encoder.dimensions}) == 1
    places = defaultdict(list)
    for place, (column, part, kind, _, _) in enumerate(encoder.dimensions):
        places[f"{column}[{part}]" if by_position and kind == "vector" else column].append(place)
    for at, column in enumerate(encoder.sparse_columns):
        places[column].append(len(encoder.dimensions) + at)
    return places


def _without(rows: TrainingSet, encoded: Floats, places: list[int]) -> Floats:
    """Give every row the column's mean, so that the other columns find its neighbours."""
    dense = rows.encoder.width - 2 * len(rows.encoder.sparse_columns)
    blanked = encoded.copy()
    blanked[:, places] = rows.encoded[:, places].mean(axis=0) * np.less(places, dense)
    return blanked


def _by_movement(
    rows: TrainingSet, columns: dict[str, list[int]], project: Callable[[Floats], Floats]
) -> list[str]:
    """Sort the columns by how far rows move without each, farthest first."""
    few = rows.encoded[: int(np.clip(SCREENED_ROWS // len(columns), 2, 100))]
    values = slice(-len(rows.encoder.sparse_columns) or None)
    before = project(few)[:, values]
    moved = {
        name: np.abs(project(_without(rows, few, places))[:, values] - before).sum()
        for name, places in columns.items()
    }
    return sorted(moved, key=moved.__getitem__, reverse=True)
