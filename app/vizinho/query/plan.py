"""A request's options, applied to a snapshot: the one way from instances to answers."""

from collections.abc import Iterator
from typing import Any, get_args

from vizinho.arrays import Floats
from vizinho.catalog import Snapshot
from vizinho.catalog.neighbours import Neighbours, SearchRequest
from vizinho.catalog.settings import AGGREGATOR_NEEDS_REGRESSION, too_few_rows
from vizinho.errors import InvalidInputError, TooLargeError, json_pointer
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Voting, decide
from vizinho.query.filters import condition
from vizinho.query.neighbour_list import neighbours_output
from vizinho.query.outputs import OUTPUTS, Answer, Array
from vizinho.search import first_unmeasurable
from vizinho.settings import Settings
from vizinho.vocabulary import Task

# Instances are answered in slices of about this many neighbours: 8 MiB for each array of them.
SLICE_CELLS = 2**20

_OUTPUTS_OF = {task: [o for o in OUTPUTS if o.task in (None, task)] for task in get_args(Task)}


class Plan:
    """Checks the options against the dataset once, then answers any number of instances."""

    def __init__(self, snapshot: Snapshot, options: PredictOptions, shows_ids: bool = True) -> None:
        self.snapshot, self.options = snapshot, options
        self.answered = 0
        self.voting = voting = _voting(snapshot, options)
        self.outputs, self._is_calibrated = [], False
        for output in _OUTPUTS_OF[voting.task]:
            if output.option is None or getattr(options, output.option):
                self.outputs.append(output)
                self._is_calibrated |= output.is_calibrated
        self._columns, shown = snapshot.vote_columns, None
        if options.neighbors is not False:
            shown = _shown_columns(options.neighbors, snapshot)
            self.outputs.append(neighbours_output(shows_ids, shown))
            self._columns += self.outputs[-1].columns
        self._where = condition(options.where, snapshot.model) if options.where else None
        self._offsets = voting.fits_planes
        self.is_plain = not (options.where or shown or self._is_calibrated or self._offsets)
        """Whether an unfiltered search is all the work, so that it can be shared with others."""
        if options.where and self._is_calibrated:
            raise InvalidInputError(
                "`coverage` and `novelty` are calibrated on all the rows, so they cannot be used "
                "with `where`. Leave one out.",
                json_pointer("where"),
            )

    @property
    def arrays(self) -> dict[str, Array]:
        return {array.name: array for output in self.outputs for array in output.arrays}

    def describe(self) -> dict[str, Any]:
        """Return the way of voting, as an answer reports it."""
        task, k, weights, aggregator = self.voting
        used = {"task": task, "k": k, "weights": weights}
        return used | {"aggregator": aggregator} if task == "regression" else used

    def read_instances(self, instances: list[Any], limits: Settings) -> tuple[Floats, list[str]]:
        """Return JSON instances as the vectors to search for, with notes on them."""
        encoder = self.snapshot.encoder
        self.check_size(len(instances), limits)
        if len(instances) * encoder.width * 8 > limits.memory_budget // 4:
            raise TooLargeError(
                f"{len(instances):,} instances × {encoder.width:,} encoded columns would take over "
                "a quarter of the `memory_budget` setting. Send fewer at a time, or score them as "
                "a file."
            )
        encoded, notes = encoder.encode_instances(instances, limits.max_number)
        vectors = self.snapshot.model.project(encoded)
        if fault := first_unmeasurable(vectors, self.snapshot.metric):
            row, reason = fault
            pointer = json_pointer("instances", row)
            raise InvalidInputError(f"Instance {row} cannot be used: {reason}", pointer)
        return vectors, notes

    def check_size(self, instances: int, limits: Settings) -> None:
        """Refuse to build a JSON answer for too many neighbours."""
        if instances * self.voting.k > limits.max_neighbors:
            raise InvalidInputError(
                f"{instances:,} instances × k of {self.voting.k:,} is past the limit of "
                f"{limits.max_neighbors:,} (`max_neighbors`). Send fewer at a time, or score a "
                "file.",
                json_pointer("instances"),
            )

    def search_request(self, vectors: Floats) -> SearchRequest:
        return SearchRequest(vectors, self.voting.reach, self._columns, self._where, self._offsets)

    def answers(self, vectors: Floats) -> Iterator[Answer]:
        """Search and vote, a slice of the vectors at a time."""
        if self._is_calibrated:
            # First, since it reads stored rows, which a write during a long search may remove.
            self.snapshot.calibration(self.voting)
        cells = self.voting.reach * (vectors.shape[1] if self._offsets else 1)
        step, search = max(1, SLICE_CELLS // cells), self.snapshot.shards.search
        for start in range(0, len(vectors), step):
            yield self.answer(search(self.search_request(vectors[start : start + step])))

    def answer(self, neighbours: Neighbours) -> Answer:
        """Take the vote of the neighbours that `search_request` asked for."""
        snapshot, voting = self.snapshot, self.voting
        if self._where is not None and (matches := neighbours.counts.min()) < voting.k:
            raise InvalidInputError(
                f"k is {voting.k}, but {matches} rows match `where`. Lower k or widen the filter.",
                json_pointer("where"),
            )
        voters = snapshot.voters(neighbours)
        self.answered += len(voters.distances)
        return Answer(snapshot, self.options, voting, neighbours, voters, decide(voters, voting))


def _shown_columns(asked: bool | list[str], snapshot: Snapshot) -> tuple[str, ...] | None:
    try:
        return tuple(snapshot.table.find_columns(asked)) if isinstance(asked, list) else None
    except InvalidInputError as error:
        raise InvalidInputError(f"In `neighbors`: {error}", json_pointer("neighbors")) from None


def _voting(snapshot: Snapshot, options: PredictOptions) -> Voting:
    default = snapshot.voting
    task, k = options.task or default.task, options.k or default.k
    if k > snapshot.rows:
        raise InvalidInputError(too_few_rows(k, snapshot.rows), json_pointer("k"))
    if task == "regression" and not snapshot.model.target.is_numeric:
        raise InvalidInputError(
            f"`task` `regression` needs a numeric target, and '{snapshot.target}' is not.",
            json_pointer("task"),
        )
    if task == "classification" and options.aggregator:
        raise InvalidInputError(AGGREGATOR_NEEDS_REGRESSION, json_pointer("aggregator"))
    return Voting(
        task, k, options.weights or default.weights, options.aggregator or default.aggregator
    )
