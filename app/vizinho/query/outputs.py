"""Everything that a prediction can give. JSON, scored files and V2 all render this one table."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import orjson

from vizinho.catalog import Snapshot
from vizinho.catalog.chunk_reader import ID
from vizinho.catalog.neighbours import Neighbours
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


class Array(NamedTuple):
    """An entry for each instance: a column of a scored file, or a V2 tensor."""

    name: str
    holds: Literal["number", "label", "labels", "id"]
    values: Callable[[Answer], Any]
    """Returns a NumPy array of numbers or ids, or a list of labels or of lists of them."""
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


def _numbers(answer: Answer) -> Any:
    return answer.outcome.predictions


def _labels(answer: Answer) -> Any:
    return answer.snapshot.labels(answer.outcome.predictions)


def _probability(answer: Answer) -> Any:
    assert answer.outcome.shares is not None
    return answer.outcome.shares.max(axis=1)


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
    snapshot, options, voting, _, voters, outcome = answer
    assert options.coverage
    return snapshot.calibration(voting).intervals(voters, outcome, options.coverage)


def _sets(answer: Answer) -> Any:
    snapshot, options, voting, _, voters, outcome = answer
    assert options.coverage
    sets = snapshot.calibration(voting).sets(voters, outcome, options.coverage)
    return [snapshot.labels(classes) for classes in sets]


def _novelty(answer: Answer) -> Any:
    return answer.snapshot.calibration(answer.voting).novelty(answer.voters)


_NEIGHBOUR_ARRAYS = [
    Array("neighbor_ids", "id", lambda a: a.neighbours.columns[ID][:, : a.voting.k]),
    Array("neighbor_distances", "number", lambda a: a.voters.distances[:, : a.voting.k]),
    Array("neighbor_weights", "number", lambda a: a.outcome.weights),
]


def _neighbours(answer: Answer) -> list[orjson.Fragment]:
    columns = [array.values(answer).tolist() for array in _NEIGHBOUR_ARRAYS]
    columns.append(answer.snapshot.labels(answer.voters.targets[:, : answer.voting.k]))
    # Each list is written at once: millions of dicts would take gigabytes, and hold the GIL.
    return [
        orjson.Fragment(
            orjson.dumps(
                [
                    {"id": row_id, "distance": distance, "weight": weight, "target": target}
                    for row_id, distance, weight, target in zip(*voters, strict=True)
                ]
            )
        )
        for voters in zip(*columns, strict=True)
    ]


# In the order of a file's columns and of V2's tensors.
OUTPUTS = (
    Output("predictions", None, "regression", [Array("prediction", "number", _numbers)]),
    Output("predictions", None, "classification", [Array("prediction", "label", _labels)]),
    Output(
        "probabilities",
        "probabilities",
        "classification",
        [Array("probability", "number", _probability)],
        _probabilities,
    ),
    Output(
        "intervals",
        "coverage",
        "regression",
        [Array("interval", "number", _intervals, ("low", "high"))],
        is_calibrated=True,
    ),
    Output(
        "sets", "coverage", "classification", [Array("set", "labels", _sets)], is_calibrated=True
    ),
    Output("novelty", "novelty", None, [Array("novelty", "number", _novelty)], is_calibrated=True),
    Output(
        "neighbors", "neighbors", None, _NEIGHBOUR_ARRAYS, _neighbours, (ID,), fits_a_table=False
    ),
)
