"""Everything that a prediction can give. JSON, scored files and V2 all render this one table."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from vizinho.catalog import Snapshot
from vizinho.catalog.neighbours import Neighbours
from vizinho.learn import Calibration
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Outcome, Voters, Voting
from vizinho.vocabulary import Task


class Answer(NamedTuple):
    """The vote for some instances, from which each output is worked out."""

    snapshot: Snapshot
    options: PredictOptions
    voting: Voting
    neighbours: Neighbours
    voters: Voters
    outcome: Outcome

    @property
    def calibration(self) -> Calibration:
        return self.snapshot.calibration(self.voting)


class Array(NamedTuple):
    """An entry for each instance: a column of a scored file, or a V2 tensor."""

    name: str
    holds: Literal["number", "label", "labels", "id", "rows"]
    values: Callable[[Answer], Any]
    """Returns numbers and ids as a NumPy array, and the others as a list."""
    parts: tuple[str, ...] = ()
    """The columns that an entry of several numbers takes in a file."""


class Output(NamedTuple):
    """A field of `PredictResponse`, and the arrays that stand for it elsewhere."""

    field: str
    option: str | None
    """The field of `PredictOptions` that asks for it, unless it is always given."""
    task: Task | None
    """The only task that has it."""
    arrays: list[Array]
    as_json: Callable[[Answer], list[Any]] | None = None
    """Where the JSON is more than the first array."""
    columns: tuple[str, ...] = ()
    """What the search must look up for it."""
    is_calibrated: bool = False
    fits_a_table: bool = True


def _probabilities(answer: Answer) -> list[dict[Any, float]]:
    shares = answer.outcome.shares
    assert shares is not None
    rows, places = shares.nonzero()
    labels = answer.snapshot.labels(answer.voters.targets[rows, places])
    probabilities: list[dict[Any, float]] = [{} for _ in range(len(shares))]
    for row, label, share in zip(rows.tolist(), labels, shares[rows, places].tolist(), strict=True):
        probabilities[row][label] = share
    return probabilities


def _intervals(answer: Answer) -> Any:
    return answer.calibration.intervals(answer.voters, answer.outcome, answer.options.coverage or 0)


def _sets(answer: Answer) -> Any:
    sets = answer.calibration.sets(answer.voters, answer.outcome, answer.options.coverage or 0)
    return [answer.snapshot.labels(classes) for classes in sets]


_NUMBER = Array("prediction", "number", lambda a: a.outcome.predictions)
_LABEL = Array("prediction", "label", lambda a: a.snapshot.labels(a.outcome.predictions))
_SHARE = Array("probability", "number", lambda a: np.asarray(a.outcome.shares).max(axis=1))
_INTERVAL = Array("interval", "number", _intervals, parts=("low", "high"))
_SET = Array("set", "labels", _sets)
_NOVELTY = Array("novelty", "number", lambda a: a.calibration.novelty(a.voters))


# In the order of a file's columns and of V2's tensors. `neighbour_list.py` makes the last one.
OUTPUTS = (
    Output("predictions", None, "regression", [_NUMBER]),
    Output("predictions", None, "classification", [_LABEL]),
    Output("probabilities", "probabilities", "classification", [_SHARE], _probabilities),
    Output("intervals", "coverage", "regression", [_INTERVAL], is_calibrated=True),
    Output("sets", "coverage", "classification", [_SET], is_calibrated=True),
    Output("novelty", "novelty", None, [_NOVELTY], is_calibrated=True),
)
