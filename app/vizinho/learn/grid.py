"""Which settings evaluate scores, and how much work they are."""

from collections.abc import Sequence
from itertools import product
from typing import get_args

from vizinho.errors import InvalidInputError, json_pointer
from vizinho.learn.dataset import Dataset
from vizinho.models.learning import EvaluateRequest
from vizinho.predict import Voting
from vizinho.predict.linear import MOST_KEYS
from vizinho.predict.weighting import WITH_LENGTH_SCALE
from vizinho.vocabulary import Aggregator, Weighting

# With this many rows, an accuracy has a standard error of at most 0.004.
MAX_ROWS = 20_000
# In neighbours weighed, about a minute of one core. It bounds memory too.
MAX_WORK = 4_000_000_000
# Up to this much work, `linear` is scored without being asked for.
LIGHT_WORK = 300_000_000
# Those that have no constant to choose. The others are scored when they are named.
DEFAULT_WEIGHTINGS = [name for name in get_args(Weighting) if name not in WITH_LENGTH_SCALE]


def grid(dataset: Dataset, request: EvaluateRequest, notes: list[str]) -> list[Voting]:
    """List the settings to score, simplest first."""
    stored, k_max = dataset.voting, min(request.k_max, dataset.rows - 1)
    if k_max < request.k_max:
        notes.append(f"k stops at {k_max}: with one row left out, there are no more")
    weightings = dict.fromkeys(request.weights or DEFAULT_WEIGHTINGS)

    def combined(aggregators: Sequence[Aggregator]) -> list[Voting]:
        votings = [
            stored._replace(k=k, aggregator=aggregator)
            if weights == stored.weights
            else Voting(stored.task, k, weights, aggregator)
            for k, weights, aggregator in product(range(1, k_max + 1), weightings, aggregators)
        ]
        return [voting for voting in dict.fromkeys(votings) if voting.is_possible]

    if stored.task == "classification":
        return combined(["mean"])
    votings = combined(request.aggregators or get_args(Aggregator))
    if not votings:
        problem = "`kriging` needs `mean` in aggregators."
        raise InvalidInputError(problem, json_pointer("aggregators"))
    if not request.aggregators and work(dataset, votings) > LIGHT_WORK:
        votings = combined(["mean", "median"])
        notes.append("linear is slow to score on this much data; name it in aggregators")
    return votings


def present_voting(dataset: Dataset) -> Voting:
    """Return the dataset's own setting, as far as it goes with a row left out."""
    return dataset.voting._replace(k=min(dataset.voting.k, dataset.rows - 1))


def stored_beside_grid(
    dataset: Dataset, request: EvaluateRequest, votings: list[Voting]
) -> list[Voting]:
    """Return the dataset's own setting, if only a default keeps it out of the grid."""
    stored = present_voting(dataset)
    aggregators = request.aggregators if stored.task == "regression" else None
    is_ruled_out = (
        request.weights
        or (aggregators and stored.aggregator not in aggregators)
        or (stored.k > request.k_max and "k_max" in request.model_fields_set)
    )
    if is_ruled_out or stored in votings:
        return []
    return [stored] if work(dataset, [stored]) <= MAX_WORK else []


def check_work(grids: Sequence[tuple[Dataset, list[Voting]]]) -> None:
    if (steps := sum(work(*one) for one in grids)) > MAX_WORK:
        raise InvalidInputError(
            f"These {sum(len(votings) for _, votings in grids):,} settings take {steps:,} steps, "
            f"past the limit of {MAX_WORK:,}; lower k_max, or name fewer weights or aggregators.",
            json_pointer("k_max"),
        )


def work(dataset: Dataset, votings: list[Voting]) -> int:
    """Count neighbours weighed. Finding one costs as much as 300, and a fit grows with width."""
    most = votings[-1].k
    width = dataset.tuning.width if dataset.tuning else dataset.encoder.width
    width += min(most * len(dataset.encoder.sparse_columns), MOST_KEYS)
    weighing = sum(
        k * (1 + width * (8 + min(k, width)) // 20 if aggregator == "linear" else 1)
        + (k * k * (k + 60 + width * (k == most)) // 200 if weights == "kriging" else 0)
        for _, k, weights, aggregator, _, _ in votings
    )
    return min(dataset.rows, MAX_ROWS) * (300 * most + weighing)
