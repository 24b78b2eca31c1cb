"""Whether a dataset with a date and no `time` scores well only by seeing the future."""

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.formats.names import quoted
from vizinho.learn.dataset import Dataset, Sample
from vizinho.learn.grid import MAX_ROWS
from vizinho.learn.scores import Predicted, Scorer, error_of, normalised_weights
from vizinho.learn.splits import leave_one_out, with_judges
from vizinho.models.learning import ForwardCheck
from vizinho.predict import Voting, decide

# Each date column costs a search for up to this many rows, so only the first few are tried.
MAX_DATES, MAX_CHECKED_ROWS = 3, 2_000
# Earlier rows would do worse just for having few before them.
LATEST_SHARE = 0.25
# "Clearly worse" is this many times the error, and this many standard errors. Noisy made-up tables
# with an idle date reach 1.06 times, and hourly bike rentals, which do drift, 1.16.
CLEAR_RATIO, CLEAR_ERRORS = 1.1, 2.5


def forward_check(
    dataset: Dataset, voting: Voting, positive: float | None, usual: Predicted, positions: Ints,
    notes: list[str],
) -> ForwardCheck | None:  # fmt: skip
    """Predict the latest rows from earlier ones, and compare with the `usual` predictions."""
    for column in dataset.dates[:MAX_DATES] if dataset.split != "time" else ():
        ordered, pieces, scored = dataset.ordered_by(column), [], []
        rows = _latest(ordered.sample(MAX_ROWS))
        found = leave_one_out(ordered, rows, voting.reach, offsets=voting.needs_offsets)
        for piece, voters in with_judges(found):
            pieces.append(Predicted.of(piece.targets, voters, decide(voters, voting), positive))
            scored.append(piece.positions)
        if not pieces:
            continue
        rows = rows.take(np.isin(rows.positions, np.concatenate(scored)))
        forward = Predicted.joined(pieces)
        mixed = usual.take(np.searchsorted(positions, rows.positions))
        scorer = Scorer(rows.targets, rows.weights, voting.task, positive)
        score, unordered = scorer.score(voting, forward), scorer.score(voting, mixed)
        is_worse = error_of(score) > CLEAR_RATIO * error_of(unordered)
        if is_worse and _is_beyond_chance(rows, forward, mixed):
            name = "accuracy" if voting.task == "classification" else "rmse"
            notes.append(
                f"Predicted only from rows with an earlier {quoted(column)}, the latest rows get "
                f"an {name} of {getattr(score, name):.5g}, not {getattr(unordered, name):.5g}. If "
                f"new rows come later than stored ones, the scores are flattered: set time={column}"
            )
            return ForwardCheck(column=column, rows=rows.size, score=score, unordered=unordered)
    return None


def _latest(rows: Sample) -> Sample:
    assert rows.times is not None
    dated = rows.times[rows.times >= 0]
    first = np.quantile(dated, 1 - LATEST_SHARE) if len(dated) else 0
    return rows.take(rows.times >= first).thinned(MAX_CHECKED_ROWS)


def _is_beyond_chance(rows: Sample, forward: Predicted, mixed: Predicted) -> bool:
    """A paired test, on absolute errors: a few outliers would drown squared ones."""
    gaps = _losses(forward, rows.targets) - _losses(mixed, rows.targets)
    gaps, weights = gaps / (np.abs(gaps).max() or 1), normalised_weights(rows.weights, rows.size)
    mean = np.sum(weights * gaps)
    standard_error = np.sqrt(np.sum((weights * (gaps - mean)) ** 2))
    return bool(mean > CLEAR_ERRORS * standard_error)


def _losses(predicted: Predicted, truth: Targets) -> Floats:
    if predicted.true_shares is not None:
        return np.asarray(predicted.predictions != truth, np.float64)
    return np.asarray(np.abs(np.subtract(predicted.predictions, truth, dtype=np.float64)))
