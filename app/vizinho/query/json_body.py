"""Answers as the JSON that `/predict` gives."""

from collections.abc import Iterable
from typing import Any

import orjson

from vizinho.query.outputs import Answer
from vizinho.query.plan import Plan


def render_json(plan: Plan, answers: Iterable[Answer], notes: list[str]) -> bytes:
    """Return a `PredictResponse`, written without building the model."""
    manifest = plan.snapshot.manifest
    body: dict[str, Any] = {"dataset": manifest.name, "version": manifest.version}
    body |= plan.describe()
    for answer in answers:
        for output in plan.outputs:
            values: Any = (output.as_json or output.arrays[0].values)(answer)
            entries = values if type(values) is list else values.tolist()
            body.setdefault(output.field, []).extend(entries)
    if notes:
        body["notes"] = notes
    return orjson.dumps(body, option=orjson.OPT_NON_STR_KEYS)
