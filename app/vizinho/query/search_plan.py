"""The search behind a request: its instances, its filter and its limits."""

from collections.abc import Iterator
from typing import Any

from vizinho.arrays import Floats, Mask
from vizinho.cancellation import stop_if_abandoned
from vizinho.catalog import Snapshot
from vizinho.catalog.neighbours import NO_FILTER, Neighbours, OwnValues, SearchRequest
from vizinho.catalog.settings import too_few_rows
from vizinho.errors import InvalidInputError, TooLargeError, json_pointer
from vizinho.models.predictions import FilterOptions
from vizinho.query.filters import blaming, check_own_values, filter_of
from vizinho.query.own_values import OwnValueReader
from vizinho.search import first_unmeasurable
from vizinho.settings import Settings

# Instances are answered in slices of about this many neighbours: 8 MiB for each array of them.
SLICE_CELLS = 2**20
# Or fewer, where a slice's answer could otherwise be larger than this.
SLICE_BYTES = 2**23
# Work is quick up to about this long, and so up to about this many numbers searched or found.
QUICK_SECONDS, QUICK_CELLS = 0.25, 2**18


class SearchPlan:
    """What predictions and `/neighbors` share. A subclass says what to fetch, and what it takes."""

    reach: int
    columns: tuple[str, ...]
    offsets = False

    def __init__(
        self, snapshot: Snapshot, options: FilterOptions, k: int, limits: Settings
    ) -> None:
        self.snapshot, self.limits = snapshot, limits
        self.filter = NO_FILTER
        if options.where or options.match or options.min_k or options.radius is not None:
            self.filter = filter_of(options, snapshot.model)
        if self.filter.match:
            self._own_reader = OwnValueReader(snapshot.table, self.filter.columns)
        if (min_k := self.filter.min_k) > k:
            problem = f"`min_k` is {min_k}, but at most k = {k} rows vote. Raise k."
            raise InvalidInputError(problem, json_pointer("min_k"))
        if k > snapshot.rows and not (min_k and snapshot.rows):
            raise InvalidInputError(too_few_rows(k, snapshot.rows), json_pointer("k"))
        self.k = min(k, snapshot.rows)
        # A k that nobody asked for, such as a tuning's 500, must not make a filter fail.
        self._fewest = min_k or min(self.k, options.k or snapshot.least_k)
        self._most_encoded = limits.max_encoded_bytes // (8 * snapshot.encoder.width)
        self._most_answer_bytes = limits.max_answer_bytes

    @property
    def instance_bytes(self) -> int:
        """About the most that one instance adds to an answer. It may have to read stored rows."""
        raise NotImplementedError

    def cells(self, width: int) -> int:
        """Return how many numbers are held for each instance."""
        return self.reach

    def read_instances(self, instances: list[Any]) -> tuple[SearchRequest, list[str]]:
        """Return the search for JSON instances, with notes on them."""
        snapshot = self.snapshot
        self.check_instances(len(instances))
        encoded, notes = snapshot.encoder.encode_instances(
            instances, self.limits.max_number, snapshot.embedder.vectors, snapshot.manifest.missing
        )
        vectors = snapshot.model.project(encoded)
        if fault := first_unmeasurable(vectors, snapshot.metric):
            row, reason = fault
            pointer = json_pointer("instances", row)
            raise InvalidInputError(f"Instance {row} cannot be used: {reason}", pointer)
        own = self._own_reader.read(instances) if self.filter.match else {}
        return self.request(vectors, own), notes

    def request(self, vectors: Floats, own: OwnValues) -> SearchRequest:
        if own:
            check_own_values(self.filter.match, own, self.snapshot.model)
        return SearchRequest(vectors, self.reach, self.columns, self.filter, self.offsets, own)

    def searched(self, request: SearchRequest) -> Iterator[Neighbours]:
        """Search a slice of the request at a time."""
        self.check_answer(self.instance_bytes)
        count, width = request.vectors.shape
        step = max(1, min(SLICE_CELLS // self.cells(width), SLICE_BYTES // self.instance_bytes))
        for start in range(0, count, step):
            stop_if_abandoned()
            yield self.snapshot.shards.search(request.part(start, step))

    def with_enough_rows(self, found: Neighbours) -> Mask | None:
        """Tell which instances have `min_k` rows, or None if all do. With no `min_k`, all must."""
        counts = found.counts
        if (least := min(counts.tolist())) >= self._fewest:
            return None
        if not self.filter.min_k:
            passing = "rows match `where`" if self.filter.where is not None else "rows are there"
            raise InvalidInputError(
                f"k is {self._fewest}, but {least} {passing}. Lower k, widen the "
                "filter, or set `min_k` to make do with fewer.",
                json_pointer("k" if self.filter.where is None else "where"),
            )
        return counts >= self._fewest

    def check_instances(self, instances: int) -> None:
        self.check_size(instances)
        if instances > self._most_encoded:
            width, limits = self.snapshot.encoder.width, self.limits
            raise TooLargeError(
                f"{instances:,} instances × {width:,} encoded columns would take over "
                f"{limits.max_encoded_bytes:,} bytes: half of `max_request_memory`, or a quarter "
                "of `memory_budget`. Send fewer at a time, or score them as a file."
            )

    def check_size(self, instances: int) -> None:
        """Refuse to build a JSON answer for too many neighbours."""
        if instances * self.k > (limit := self.limits.max_neighbors):
            raise InvalidInputError(
                f"{instances:,} instances × k of {self.k:,} is past the limit of "
                f"{limit:,} (`max_neighbors`). Send fewer at a time, or score a "
                "file.",
                json_pointer("instances"),
            )

    def check_answer(self, nbytes: int) -> None:
        if nbytes > (limit := self._most_answer_bytes):
            raise TooLargeError(
                f"The answer would take over {limit:,} bytes, an eighth of `max_request_memory`. "
                "Send fewer instances at a time, lower k, or ask for fewer outputs."
            )

    def check_quick(self, instances: int) -> None:
        """Refuse what would hold up the small requests that wait behind it."""
        snapshot, width = self.snapshot, self.snapshot.encoder.width
        # Shards give no estimate.
        is_sharded = snapshot.manifest.shards > 1
        seconds = 0 if is_sharded else snapshot.shards.seconds(instances, self.reach, self.filter)
        cells = width + self.cells(width)
        size = max(cells / QUICK_CELLS, self.instance_bytes / SLICE_BYTES) * instances
        is_many = instances > 1 and (size > 1 or seconds > QUICK_SECONDS)
        if is_many or size > 4 or not snapshot.embedder.is_quick(snapshot.table, instances):
            raise not_quick()

    def find_columns(self, names: list[str], option: str) -> tuple[str, ...]:
        with blaming(option):
            return tuple(self.snapshot.table.find_columns(names))


def not_quick() -> TooLargeError:
    return TooLargeError("This is not a quick prediction.")
