"""One inference: a request's body as options and instances, and its answers as the response."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
import orjson
from fastapi import Request, Response

from vizinho.api.large_json import check_parsed_size, parse_large_json
from vizinho.api.predict.plans import Asked
from vizinho.api.v2.inputs import as_instances, instances_bytes
from vizinho.api.v2.messages import InferParameters, InferRequest, RequestedOutput
from vizinho.api.v2.outputs import arrays_by_name, as_tensor, datatype_of, tensor_bytes
from vizinho.api.v2.tensors import as_binary, read_tensors
from vizinho.catalog import Snapshot
from vizinho.errors import InvalidInputError, NotFoundError
from vizinho.query.answer import Answer
from vizinho.query.outputs import Array
from vizinho.query.plan import Plan
from vizinho.settings import Settings

JSON_LENGTH = "Inference-Header-Content-Length"


def check_version(snapshot: Snapshot, version: str | None) -> None:
    manifest = snapshot.manifest
    if version not in (None, str(manifest.version)):
        raise NotFoundError(
            f"Model '{manifest.name}' has no version '{version}'. "
            f"Only the latest is kept, which is {manifest.version}."
        )


class Inference:
    def __init__(
        self,
        request: Request,
        body: bytes,
        snapshot: Snapshot,
        version: str | None,
        limits: Settings,
    ) -> None:
        length = _json_length(request, body)
        head = parse_large_json(InferRequest, body[:length], "data", attrgetter("inputs"), limits)
        check_parsed_size(instances_bytes(head.inputs, len(body) - length), limits)
        self._id, self._wanted, self._version = head.id, head.outputs, version
        self._parameters = head.parameters or InferParameters()
        tensors = read_tensors(head.inputs, memoryview(body)[length:])
        self.asked = Asked(snapshot.manifest.name, self._parameters)
        self.instances = as_instances(tensors, snapshot.table)

    def render(self, plan: Plan, answers: Iterable[Answer], notes: list[str]) -> Response:
        """Return an `InferResponse`, written without building the model."""
        # A write may have come between the request and its search.
        check_version(plan.snapshot, self._version)
        outputs = self._chosen(arrays_by_name(plan))
        datatypes = [datatype_of(output, plan) for _, output in outputs]
        slices, nbytes = [], 0
        for answer in answers:
            slices.append(
                [
                    as_tensor(output, datatype, answer)
                    for (_, output), datatype in zip(outputs, datatypes, strict=True)
                ]
            )
            plan.check_answer(nbytes := nbytes + sum(map(tensor_bytes, slices[-1])))
        tensors, binary = [], []
        for (wanted, _), datatype, *parts in zip(outputs, datatypes, *slices, strict=True):
            array = np.concatenate(parts)
            tensor = {"name": wanted.name, "datatype": datatype, "shape": array.shape}
            if self._is_binary(wanted):
                binary.append(as_binary(array))
                tensors.append(tensor | {"parameters": {"binary_data_size": len(binary[-1])}})
            else:
                tensors.append(tensor | {"data": array.ravel().tolist()})
        head = orjson.dumps(self._about(plan, notes) | {"outputs": tensors})
        if not binary:
            return Response(head, media_type="application/json")
        headers = {JSON_LENGTH: str(len(head))}
        return Response(b"".join([head, *binary]), 200, headers, "application/octet-stream")

    def _chosen(self, outputs: dict[str, Array]) -> list[tuple[RequestedOutput, Array]]:
        wanted = self._wanted or [RequestedOutput(name=name) for name in outputs]
        if unknown := [one.name for one in wanted if one.name not in outputs]:
            raise InvalidInputError(
                f"There is no output '{unknown[0]}'. "
                f"With these parameters there are: {', '.join(outputs)}."
            )
        return [(one, outputs[one.name]) for one in wanted]

    def _is_binary(self, wanted: RequestedOutput) -> bool:
        own = wanted.parameters.binary_data if wanted.parameters else None
        return self._parameters.binary_data_output if own is None else own

    def _about(self, plan: Plan, notes: list[str]) -> dict[str, Any]:
        manifest, used = plan.snapshot.manifest, plan.describe()
        if notes:
            used["notes"] = "\n".join(notes)
        about = {"model_name": manifest.name, "model_version": str(manifest.version)}
        return about | ({} if self._id is None else {"id": self._id}) | {"parameters": used}


def _json_length(request: Request, body: bytes) -> int:
    if request.headers.get("content-encoding", "identity") != "identity":
        raise InvalidInputError("A compressed body is not supported. Send it as it is.")
    length = request.headers.get(JSON_LENGTH, str(len(body)))
    if not (length.isdecimal() and len(length) < 20 and int(length) <= len(body)):
        raise InvalidInputError(f"`{JSON_LENGTH}` must be a number up to the body's {len(body)}.")
    return int(length)
