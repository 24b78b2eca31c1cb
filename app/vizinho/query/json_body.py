"""Answers as the JSON that `/predict` gives."""

from collections.abc import Iterable
from typing import Any

import orjson

from vizinho.arrays import Floats
from vizinho.errors import InvalidInputError, TooLargeError, json_pointer
from vizinho.query.plan import Answer, Plan
from vizinho.settings import Settings


def read_instances(
    question: Plan, instances: list[Any], limits: Settings
) -> tuple[Floats, list[str]]:
    """Return a request's instances as queries, with notes on them."""
    encoder = question.snapshot.encoder
    check_size(question, len(instances), limits)
    if len(instances) * encoder.width * 8 > limits.memory_budget // 4:
        raise TooLargeError(
            f"{len(instances):,} instances × {encoder.width:,} encoded columns would take over a "
            "quarter of the `memory_budget` setting. Send fewer at a time, or score them as a file."
        )
    encoded, notes = encoder.encode_instances(instances, limits.max_number)
    return question.place(encoded, _unusable_instance), notes


def check_size(question: Plan, instances: int, limits: Settings) -> None:
    if instances * question.voting.k > limits.max_neighbors:
        raise InvalidInputError(
            f"{instances:,} instances × k of {question.voting.k:,} is past the limit of "
            f"{limits.max_neighbors:,} (`max_neighbors`). Send fewer at a time, or score a file.",
            json_pointer("instances"),
        )


def respond(question: Plan, answers: Iterable[Answer], notes: list[str]) -> bytes:
    """Return a `PredictResponse`, written without building the model."""
    manifest, voting = question.snapshot.manifest, question.voting
    body: dict[str, Any] = {
        "dataset": manifest.name,
        "version": manifest.version,
        "task": voting.task,
        "k": voting.k,
        "weights": voting.weights,
    }
    if question.is_regression:
        body["aggregator"] = voting.aggregator
    body["predictions"] = []
    for answer in answers:
        body["predictions"] += question.predictions(answer)
        for field, values in _extras(question, answer).items():
            body.setdefault(field, []).extend(values)
    if notes:
        body["notes"] = notes
    return orjson.dumps(body, option=orjson.OPT_NON_STR_KEYS)


def _extras(question: Plan, answer: Answer) -> dict[str, list[Any]]:
    extras: dict[str, list[Any]] = {}
    if question.options.probabilities and not question.is_regression:
        extras["probabilities"] = _probabilities(question, answer)
    if question.options.neighbors:
        extras["neighbors"] = _neighbours(question, answer)
    if answer.intervals is not None:
        extras["intervals"] = answer.intervals.tolist()
    if answer.sets is not None:
        extras["sets"] = [question.snapshot.labels(classes) for classes in answer.sets]
    if answer.novelty is not None:
        extras["novelty"] = answer.novelty.tolist()
    return extras


def _probabilities(question: Plan, answer: Answer) -> list[dict[Any, float]]:
    shares = answer.outcome.shares
    assert shares is not None
    rows, places = shares.nonzero()
    labels = question.snapshot.labels(answer.neighbours.targets[rows, places])
    probabilities: list[dict[Any, float]] = [{} for _ in range(len(shares))]
    for row, label, share in zip(rows.tolist(), labels, shares[rows, places].tolist(), strict=True):
        probabilities[row][label] = share
    return probabilities


def _neighbours(question: Plan, answer: Answer) -> list[orjson.Fragment]:
    found, k = answer.neighbours, question.voting.k
    assert found.ids is not None
    columns: tuple[list[Any], ...] = (
        found.ids[:, :k].tolist(),
        found.distances[:, :k].tolist(),
        answer.outcome.weights.tolist(),
        question.snapshot.labels(found.targets[:, :k]),
    )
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


def _unusable_instance(row: int, reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"Instance {row} cannot be used: {reason}", json_pointer("instances", row)
    )
