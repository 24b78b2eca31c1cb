"""A request's options, applied to a snapshot: the one way from instances to answers."""

from collections.abc import Iterator
from typing import Any, get_args

from vizinho.arrays import Floats
from vizinho.cancellation import stop_if_abandoned
from vizinho.catalog import Snapshot
from vizinho.catalog.neighbours import Filter, Neighbours, SearchRequest
from vizinho.catalog.settings import AGGREGATOR_NEEDS_REGRESSION, too_few_rows
from vizinho.errors import InvalidInputError, TooLargeError, json_pointer
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Voting, decide
from vizinho.predict.weighting import WITH_LENGTH_SCALE
from vizinho.query.answer_size import instance_bytes
from vizinho.query.filters import condition
from vizinho.query.neighbour_list import neighbours_output
from vizinho.query.outputs import OUTPUTS, Answer, Array
from vizinho.search import first_unmeasurable
from vizinho.settings import Settings
from vizinho.vocabulary import Task

# Instances are answered in slices of about this many neighbours: 8 MiB for each array of them.
SLICE_CELLS = 2**20
# Or fewer, where a slice's answer could otherwise be larger than this.
SLICE_BYTES = 2**23
# Work is quick up to about this long, and so up to about this many numbers searched or found.
QUICK_SECONDS, QUICK_CELLS = 0.25, 2**18
# A calibration searches for thousands of rows, so with a larger k even one instance is not quick.
QUICK_CALIBRATED_K = 1024
DEFAULT_LIMITS = Settings.model_construct()

_OUTPUTS_OF = {task: [o for o in OUTPUTS if o.task in (None, task)] for task in get_args(Task)}


class Plan:
    """Checks the options against the dataset once, then answers any number of instances."""

    def __init__(
        self,
        snapshot: Snapshot,
        options: PredictOptions,
        shows_ids: bool = True,
        limits: Settings = DEFAULT_LIMITS,
    ) -> None:
        self.snapshot, self.options, self.limits = snapshot, options, limits
        self._instance_bytes = 0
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
        self._offsets = voting.needs_offsets
        self.is_plain = not (options.where or shown or self._is_calibrated or self._offsets)
        """Whether an unfiltered search is all the work, so that it can be shared with others."""
        self.is_plain &= not snapshot.table.embedded
        if options.where and self._is_calibrated:
            raise InvalidInputError(
                "`coverage` and `novelty` are calibrated on all the rows, so they cannot be used "
                "with `where`. Leave one out.",
                json_pointer("where"),
            )

    @property
    def arrays(self) -> dict[str, Array]:
        return {array.name: array for output in self.outputs for array in output.arrays}

    @property
    def instance_bytes(self) -> int:
        """About the most that one instance adds to an answer. It may have to read stored rows."""
        if not self._instance_bytes:
            self._instance_bytes = instance_bytes(self.snapshot, self.outputs, self.voting.k)
        return self._instance_bytes

    def describe(self) -> dict[str, Any]:
        """Return the way of voting, as an answer reports it."""
        task, k, weights, aggregator, _, _ = self.voting
        used = {"task": task, "k": k, "weights": weights}
        return used | {"aggregator": aggregator} if task == "regression" else used

    def read_instances(self, instances: list[Any]) -> tuple[Floats, list[str]]:
        """Return JSON instances as the vectors to search for, with notes on them."""
        encoder, limits = self.snapshot.encoder, self.limits
        self.check_size(len(instances))
        if len(instances) * encoder.width * 8 > limits.max_encoded_bytes:
            raise TooLargeError(
                f"{len(instances):,} instances × {encoder.width:,} encoded columns would take over "
                f"{limits.max_encoded_bytes:,} bytes: half of `max_request_memory`, or a quarter "
                "of `memory_budget`. Send fewer at a time, or score them as a file."
            )
        encoded, notes = encoder.encode_instances(
            instances, limits.max_number, self.snapshot.embedder.vectors
        )
        vectors = self.snapshot.model.project(encoded)
        if fault := first_unmeasurable(vectors, self.snapshot.metric):
            row, reason = fault
            pointer = json_pointer("instances", row)
            raise InvalidInputError(f"Instance {row} cannot be used: {reason}", pointer)
        return vectors, notes

    def check_size(self, instances: int) -> None:
        """Refuse to build a JSON answer for too many neighbours."""
        if instances * self.voting.k > (limit := self.limits.max_neighbors):
            raise InvalidInputError(
                f"{instances:,} instances × k of {self.voting.k:,} is past the limit of "
                f"{limit:,} (`max_neighbors`). Send fewer at a time, or score a "
                "file.",
                json_pointer("instances"),
            )

    def check_answer(self, nbytes: int) -> None:
        if nbytes > (limit := self.limits.max_answer_bytes):
            raise TooLargeError(
                f"The answer would take over {limit:,} bytes, an eighth of `max_request_memory`. "
                "Send fewer instances at a time, lower k, or ask for fewer outputs."
            )

    def check_quick(self, instances: int) -> None:
        """Refuse what would hold up the small requests that wait behind it."""
        snapshot, reach = self.snapshot, self.voting.reach
        width = snapshot.encoder.width
        cells = width + self.voting.cells(width)
        # Shards give no estimate.
        seconds = snapshot.shards.seconds(instances, reach) if snapshot.manifest.shards == 1 else 0
        size = max(cells / QUICK_CELLS, self.instance_bytes / SLICE_BYTES) * instances
        is_many = instances > 1 and (size > 1 or seconds > QUICK_SECONDS)
        is_many |= not snapshot.embedder.is_quick(snapshot.table, instances)
        if is_many or size > 4 or (self._is_calibrated and reach > QUICK_CALIBRATED_K):
            raise TooLargeError("This is not a quick prediction.")

    def search_request(self, vectors: Floats) -> SearchRequest:
        return SearchRequest(
            vectors, self.voting.reach, self._columns, Filter(self._where), self._offsets
        )

    def answers(self, vectors: Floats) -> Iterator[Answer]:
        """Search and vote, a slice of the vectors at a time."""
        if self._is_calibrated:
            # First, since it reads stored rows, which a write during a long search may remove.
            self.snapshot.calibration(self.voting)
        cells = self.voting.cells(vectors.shape[1])
        self.check_answer(self.instance_bytes)
        step = max(1, min(SLICE_CELLS // cells, SLICE_BYTES // self.instance_bytes))
        search = self.snapshot.shards.search
        for start in range(0, len(vectors), step):
            stop_if_abandoned()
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
    if options.weights in WITH_LENGTH_SCALE or default.weights in WITH_LENGTH_SCALE:
        default = snapshot.configuration.voting_for(options, default.task, snapshot.rows)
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
        task,
        k,
        options.weights or default.weights,
        options.aggregator or default.aggregator,
        default.length_scale,
        default.nugget,
    )
