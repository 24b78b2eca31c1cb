"""Any number of instances, as requests of a size that the server takes, with one answer."""

import io
from collections.abc import Callable, Iterable, Mapping, Sized
from itertools import chain
from typing import Any

from vizinho.client.errors import ApiError
from vizinho.client.serialising import as_json, is_from
from vizinho.client.session import Call, Session, dataset_path
from vizinho.client.upload_body import as_file, is_file, is_frame
from vizinho.errors import ConflictError, InvalidInputError
from vizinho.models.predictions import PredictResponse, TargetOutputs

# Up to this many numbers, JSON is as quick as binary and the server searches it with others.
JSON_CELLS = 2048
# A request of this size is answered in seconds, and its overhead no longer shows.
BATCH_ROWS = 25_000
BATCH_CELLS = 2**21

OnRows = Callable[[int, int], object]
"""Is told how many instances are answered, and of how many."""


def per_instance(answer: TargetOutputs) -> dict[str, list[Any]]:
    """Return the answer's outputs: its lists, which have one entry for each instance."""
    return {name: value for name, value in answer if isinstance(value, list) and name != "notes"}


class BatchPredictor:
    """Predicts for any number of instances, from one dataset and with one set of options."""

    def __init__(self, session: Session, dataset: str, options: Mapping[str, Any]) -> None:
        self._session = session
        self._dataset = dataset
        self._options = {name: value for name, value in options.items() if value is not None}

    async def predict(self, instances: Any, step: int | None, progress: OnRows) -> PredictResponse:
        session = self._session
        if type(instances) is not list:
            if is_file(instances):
                file = await session.backend.offload(as_file, instances)
                return await session.fetch(PredictResponse, self._as_file(file))
            instances = await session.backend.offload(_sliceable, instances)
        if (cells := _cells(instances)) > JSON_CELLS and isinstance(instances, list):
            instances = await session.backend.offload(_as_matrix, instances)
        step = step or min(BATCH_ROWS, BATCH_CELLS * len(instances) // (cells or 1))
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
                part = await self._predict_part(rows)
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
            whole = _merged(whole, part) if whole else part
            done += len(rows)
            progress(done, len(instances))
        return whole

    async def _predict_part(self, rows: Any) -> PredictResponse:
        if is_frame(rows) or _cells(rows) > JSON_CELLS:
            call = await self._session.backend.offload(self._as_large, rows)
        else:
            call = self._as_json(rows)
        return await self._session.fetch(PredictResponse, call)

    def _as_large(self, rows: Any) -> Call:
        if is_frame(rows):
            from vizinho.client import frames

            return self._as_file(frames.as_arrow(rows))
        if isinstance(rows, list) or not _fits_npy(rows):
            return self._as_json(rows)
        import numpy as np

        np.save(file := io.BytesIO(), rows)
        return self._as_file(file.getvalue())

    def _as_json(self, rows: Any) -> Call:
        request = {"dataset": self._dataset, "instances": rows, **self._options}
        return Call("POST", "/predict", json=as_json(request))

    def _as_file(self, file: Any) -> Call:
        query = {"probabilities": True, **self._options, "answer": "json"}
        return Call("POST", dataset_path(self._dataset, "/predict"), query, file=file)


def as_records(instances: Any) -> Any:
    """Return instances as JSON can hold them."""
    if is_file(instances):
        raise InvalidInputError("Give the instances as a list, an array or a frame, not a file.")
    rows = _sliceable(instances)
    return rows.to_dicts() if is_frame(rows) else rows


def _sliceable(instances: Any) -> Any:
    """Return a Polars frame, an array or a list."""
    if is_frame(instances):
        from vizinho.client import frames

        return frames.as_polars(instances)
    if is_from(instances, "numpy", "ndarray") and instances.ndim:
        # Only a list can hold the gaps of a masked array.
        is_plain = type(instances).__name__ in ("ndarray", "memmap")
        return instances if is_plain else instances.tolist()
    is_many = isinstance(instances, Iterable) and not isinstance(instances, Mapping)
    return list(instances) if is_many else [instances]


def _cells(instances: Any) -> int:
    """Return about how many values there are, going by the first instance."""
    if not len(instances):
        return 0
    first = instances.row(0, named=True) if is_frame(instances) else instances[0]
    if isinstance(first, dict):
        return len(instances) * sum(map(_size, first.values()))
    return len(instances) * _size(first)


def _size(value: object) -> int:
    return len(value) if isinstance(value, Sized) and not isinstance(value, str) else 1


def _as_matrix(rows: list[Any]) -> Any:
    """Return rows of nothing but numbers as an array, and any others as they are."""
    import numpy as np

    kinds = {*map(type, rows)}
    is_bare = kinds == {np.ndarray} or (
        kinds <= {list, tuple} and {*map(type, chain.from_iterable(rows))} <= {int, float}
    )
    if is_bare and len({*map(len, rows)}) == 1 and _fits_npy(matrix := np.array(rows)):
        return matrix
    return rows


def _fits_npy(array: Any) -> bool:
    """Among floats, a long code would be rounded into another."""
    import numpy as np

    is_matrix = array.ndim == 2 and array.dtype.kind in "iuf"
    return is_matrix and not (np.abs(array) >= np.float64(2**53)).any()


def _merged(whole: PredictResponse, part: PredictResponse) -> PredictResponse:
    targets = zip((whole.targets or {}).values(), (part.targets or {}).values(), strict=True)
    for outputs, more in [(whole, part), *targets]:
        for name, values in per_instance(outputs).items():
            values.extend(getattr(more, name))
    whole.notes = list(dict.fromkeys(whole.notes + part.notes))
    return whole
