"""The tensors that a dataset gives. The first is always the prediction."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import orjson
import polars as pl

from vizinho.api.v2.messages import Datatype, TensorMetadata
from vizinho.api.v2.tensors import Array, numpy_type
from vizinho.query.plan import Answer, Plan

_DATATYPES: dict[object, Datatype] = {pl.Int64: "INT64", pl.Float64: "FP64", pl.Boolean: "BOOL"}


class Output(NamedTuple):
    datatype: Datatype
    read: Callable[[Answer], Any]
    width: tuple[int, ...] = ()

    def of(self, answer: Answer) -> Array:
        return np.asarray(self.read(answer), numpy_type(self.datatype))


def outputs_of(question: Plan) -> dict[str, Output]:
    """Return, by name, the outputs that the question's options call for."""
    options, snapshot, k = question.options, question.snapshot, question.voting.k
    columns = snapshot.table.by_name
    label = _DATATYPES.get(snapshot.space.target_dtype, "BYTES")

    def probability(answer: Any) -> Any:
        return answer.outcome.shares.max(axis=1)

    def sets(answer: Any) -> list[str]:
        return [orjson.dumps(snapshot.labels(classes)).decode() for classes in answer.sets]

    def voters(part: str) -> Callable[[Answer], Any]:
        return lambda answer: getattr(answer.neighbours, part)[:, :k]

    if question.is_regression:
        outputs = {"prediction": Output("FP64", lambda answer: answer.outcome.predictions)}
        if options.coverage:
            outputs["interval"] = Output("FP64", lambda answer: answer.intervals, (2,))
    else:
        outputs = {"prediction": Output(label, question.predictions)}
        if options.probabilities:
            outputs["probability"] = Output("FP64", probability)
        if options.coverage:
            outputs["set"] = Output("BYTES", sets)
    if options.novelty:
        outputs["novelty"] = Output("FP64", lambda answer: answer.novelty)
    if options.neighbors:
        has_names = snapshot.table.id and columns[snapshot.table.id].dtype == pl.String
        outputs["neighbor_ids"] = Output("BYTES" if has_names else "INT64", voters("ids"), (k,))
        outputs["neighbor_distances"] = Output("FP64", voters("distances"), (k,))
        outputs["neighbor_weights"] = Output("FP64", lambda answer: answer.outcome.weights, (k,))
    return outputs


def describe_outputs(question: Plan) -> list[TensorMetadata]:
    return [
        TensorMetadata(name=name, datatype=output.datatype, shape=[-1, *output.width])
        for name, output in outputs_of(question).items()
    ]
