"""Everything that a prediction can give. JSON, scored files and V2 all render this one table."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from vizinho.arrays import Floats
from vizinho.catalog.target_view import TargetView
from vizinho.errors import InvalidInputError
from vizinho.query.answer import Answer, with_gaps
from vizinho.tables.convert.cell_reader import as_text
from vizinho.vocabulary import EXACT_UP_TO, Task

# More columns than this would bury a scored file's own.
MOST_CLASS_COLUMNS = 20

Compute = Callable[[Answer], Any]
"""Returns an entry for each instance that has a vote, or else for every instance."""


def _entries(compute: Compute, answer: Answer, target: int) -> Any:
    """Return an entry for every instance, which is null for one that has no vote."""
    values = compute(answer.further[target - 1] if target else answer)
    if answer.has_vote is None or len(values) == answer.size:
        return values
    return with_gaps(values, answer.has_vote)


class Array(NamedTuple):
    """An entry for each instance: a column of a scored file, or a V2 tensor."""

    name: str
    holds: Literal["number", "count", "label", "labels", "id", "rows"]
    compute: Compute
    parts: tuple[str, ...] = ()
    """The columns that an entry of several numbers takes in a file."""
    target: int = 0
    """Its target's place among the dataset's."""

    def values(self, answer: Answer) -> Any:
        """Return labels and their sets as a list, and the others as a NumPy array."""
        return _entries(self.compute, answer, self.target)


class Output(NamedTuple):
    """A field of `PredictResponse`, and the arrays that stand for it elsewhere."""

    field: str
    option: str | None
    """The field of `PredictOptions` that asks for it, unless it is always given."""
    task: Task | None
    """Each target of this task has its own. With None, the targets share one."""
    arrays: list[Array]
    as_json: Compute | None = None
    """Where the JSON is more than the first array."""
    columns: tuple[str, ...] = ()
    """What the search must look up for it."""
    fits_a_table: bool = True
    target: int = 0

    def json(self, answer: Answer) -> list[Any]:
        values = _entries(self.as_json or self.arrays[0].compute, answer, self.target)
        return values if type(values) is list else values.tolist()

    def of_target(self, place: int, name: str) -> "Output":
        """Return this output for a target after the first, whose arrays start with its name."""
        arrays = [
            Array(f"{name}_{own}", holds, compute, tuple(f"{name}_{p}" for p in parts), place)
            for own, holds, compute, parts, _ in self.arrays
        ]
        return self._replace(arrays=arrays, target=place)


def _numbers(answer: Answer) -> Any:
    predictions = answer.outcome.predictions
    return predictions if answer.is_sure is None else np.where(answer.is_sure, predictions, np.nan)


def _labels(answer: Answer) -> Any:
    predictions, labels, is_sure = answer.outcome.predictions, answer.target.labels, answer.is_sure
    return (
        labels(predictions) if is_sure is None else with_gaps(labels(predictions[is_sure]), is_sure)
    )


def _probabilities(answer: Answer) -> list[dict[Any, float]]:
    shares = answer.outcome.shares
    assert shares is not None
    (count, k), [places] = shares.shape, shares.ravel().nonzero()
    labels = answer.target.labels(answer.voters.targets[:, :k].take(places))
    probabilities: list[dict[Any, float]] = [{} for _ in range(count)]
    for at, label, share in zip(places.tolist(), labels, shares.take(places).tolist(), strict=True):
        probabilities[at // k][label] = share
    return probabilities


def _intervals(answer: Answer) -> Any:
    return answer.calibration.intervals(answer.voters, answer.outcome, answer.options.coverage or 0)


def _sets(answer: Answer) -> Any:
    sets = answer.calibration.sets(answer.voters, answer.outcome, answer.options.coverage or 0)
    return [answer.target.labels(classes) for classes in sets]


def labels_as_floats(labels: list[Any]) -> Floats:
    """Return numeric labels with NaN for null, where a format has no other way to say it."""
    if any(type(label) is int and abs(label) > EXACT_UP_TO for label in labels):
        raise InvalidInputError(
            "A prediction may be null here, so it goes as a float, which would round these "
            "labels. Ask for JSON or Arrow."
        )
    return np.array(labels, np.float64)


def class_columns(target: TargetView) -> Output:
    """Return a column for each class's probability, for a scored file, unless they are many."""
    codes = list(target.class_counts) if len(target.class_counts) <= MOST_CLASS_COLUMNS else []
    arrays = [
        Array(f"probability_{as_text(label)}", "number", partial(Answer.share_of, classes=code))
        for label, code in sorted(zip(target.labels(np.array(codes)), codes, strict=True))
    ]
    return Output("probabilities", "probabilities", "classification", arrays)


_NUMBER = Array("prediction", "number", _numbers)
_LABEL = Array("prediction", "label", _labels)
_SHARE = Array("probability", "number", lambda a: a.share_of(a.outcome.predictions))
_INTERVAL = Array("interval", "number", _intervals, parts=("low", "high"))
_SET = Array("set", "labels", _sets)
_NOVELTY = Array("novelty", "number", lambda a: a.novelty)
_VOTERS = Array("voters", "count", lambda a: np.minimum(a.neighbours.counts, a.voting.k))

# In the order of a file's columns and of V2's tensors. `neighbour_list.py` makes the last one.
OUTPUTS = (
    Output("predictions", None, "regression", [_NUMBER]),
    Output("predictions", None, "classification", [_LABEL]),
    Output("probabilities", "probabilities", "classification", [_SHARE], _probabilities),
    Output("intervals", "coverage", "regression", [_INTERVAL], lambda a: _intervals(a).tolist()),
    Output("sets", "coverage", "classification", [_SET]),
    Output("novelty", "novelty", None, [_NOVELTY]),
)
VOTERS = Output("voters", None, None, [_VOTERS])
"""Given under `match`, `radius` or `min_k`."""
