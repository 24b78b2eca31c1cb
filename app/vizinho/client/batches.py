"""Any number of instances, as requests of a size that the server takes, with one answer."""

from collections.abc import Callable, Mapping
from typing import Any

from vizinho.client.errors import ApiError
from vizinho.client.session import Call, Session, dataset_path
from vizinho.client.tables import as_file, is_file, is_frame
from vizinho.client.values import as_json, is_from
from vizinho.errors import ConflictError
from vizinho.models.predictions import PredictResponse

# Up to this many numbers, JSON is as quick as binary and the server searches it with others.
JSON_CELLS = 2048
# A request of this size is answered in seconds, and its overhead no longer shows.
BATCH_ROWS = 25_000
BATCH_CELLS = 2**21
PER_INSTANCE = ("predictions", "probabilities", "neighbors", "intervals", "sets", "novelty")

OnRows = Callable[[int, int], object]
"""Is told how many instances are answered, and of how many."""


class Batch:
    """A caller's instances, and the question that is asked of them."""

    def __init__(self, session: Session, dataset: str, options: Mapping[str, Any]) -> None:
        self._session = session
        self._dataset = dataset
        self._options = {name: value for name, value in options.items() if value is not None}

    async def predict(self, instances: Any, step: int | None, progress: OnRows) -> PredictResponse:
        session = self._session
        if isinstance(instances, Mapping):
            instances = [instances]
        if type(instances) is not list and is_file(instances):
            return await session.ask(PredictResponse, self._as_file(as_file(instances)))
        if is_frame(instances) or _cells(instances) > JSON_CELLS:
            instances = await session.wire.work(_columnar, instances)
        elif is_from(instances, "numpy", "ndarray"):
            instances = _columnar(instances)
        else:
            instances = list(instances)
        step = step or min(BATCH_ROWS, BATCH_CELLS * len(instances) // (_cells(instances) or 1))
        for _ in range(session.retries + 1):
            if answer := await self._from_one_version(instances, max(1, step), progress):
                return answer
        raise ConflictError(
            f"Dataset '{self._dataset}' kept changing between the parts of this batch. Raise "
            "`batch_rows` to send it in one request, or score it with `score_file`."
        )

    async def _from_one_version(
        self, instances: Any, step: int, progress: OnRows
    ) -> PredictResponse | None:
        whole, done = None, 0
        while whole is None or done < len(instances):
            rows = instances[done : done + step]
            try:
                part = await self._ask(rows)
            except ApiError as error:
                # The server's limits are settings, so only a refusal tells what they are.
                if len(rows) > 1 and (error.status == 413 or error.pointer == "#/instances"):
                    step = len(rows) // 2
                    continue
                if done:
                    error.detail += f" (Counted from instance {done:,}, where this part starts.)"
                raise
            if whole and part.version != whole.version:
                return None
            whole = _joined(whole, part) if whole else part
            done += len(rows)
            progress(done, len(instances))
        return whole

    async def _ask(self, rows: Any) -> PredictResponse:
        if is_frame(rows) or _cells(rows) > JSON_CELLS:
            call = await self._session.wire.work(self._as_large, rows)
        else:
            call = self._as_json(rows)
        return await self._session.ask(PredictResponse, call)

    def _as_large(self, rows: Any) -> Call:
        if isinstance(rows, list):
            return self._as_json(rows)
        from vizinho.client import frames

        if is_frame(rows):
            return self._as_file(frames.as_arrow(rows))
        is_matrix = rows.ndim == 2 and rows.dtype.kind in "iuf"
        return self._as_file(frames.as_npy(rows)) if is_matrix else self._as_json(rows)

    def _as_json(self, rows: Any) -> Call:
        request = {"dataset": self._dataset, "instances": rows, **self._options}
        return Call("POST", "/predict", json=as_json(request))

    def _as_file(self, file: Any) -> Call:
        query = {"probabilities": True, **self._options, "answer": "json"}
        return Call("POST", dataset_path(self._dataset, "/predict"), query, file=file)


def _cells(instances: Any) -> int:
    """Return about how many values there are, going by the first instance."""
    if is_frame(instances):
        first = instances.row(0) if len(instances) else ()
    else:
        first = next(iter(instances), ())
    if isinstance(first, Mapping):
        first = first.values()
    elif not hasattr(first, "__len__"):
        return len(instances)
    return len(instances) * len(first)


def _columnar(instances: Any) -> Any:
    from vizinho.client import frames

    if is_frame(instances):
        return frames.as_polars(instances)
    is_array = is_from(instances, "numpy", "ndarray")
    return frames.as_matrix(instances if is_array else list(instances))


def _joined(whole: PredictResponse, part: PredictResponse) -> PredictResponse:
    for field in PER_INSTANCE:
        if (values := getattr(whole, field)) is not None:
            values.extend(getattr(part, field))
    whole.notes = list(dict.fromkeys(whole.notes + part.notes))
    return whole
