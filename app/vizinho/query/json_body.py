"""Answers as the JSON that `/predict` gives."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import orjson

from vizinho.query.outputs import Answer
from vizinho.query.plan import Plan

_dumps = partial(orjson.dumps, option=orjson.OPT_NON_STR_KEYS)


def render_json(plan: Plan, answers: Iterable[Answer], notes: list[str]) -> bytes:
    """Return a `PredictResponse`, written without building the model."""
    manifest = plan.snapshot.manifest
    answers = iter(answers)
    first = _entries(plan, next(answers))
    body = {"dataset": manifest.name, "version": manifest.version, **plan.describe()}
    if (second := next(answers, None)) is None:
        body |= first
        whole = _dumps(body | {"notes": notes} if notes else body)
        plan.check_answer(len(whole))
        return whole
    # Each slice is written at once, so that its objects go and the answer's size is known.
    written: dict[str, list[bytes]] = {out.field: [] for out in plan.outputs}
    nbytes = 0
    for entries in chain([first], (_entries(plan, one) for one in chain([second], answers))):
        for field, parts in written.items():
            parts += [b"," if parts else b',"%b":[' % field.encode(), _dumps(entries[field])[1:-1]]
            plan.check_answer(nbytes := nbytes + len(parts[-1]))
    lists = [part for parts in written.values() for part in (*parts, b"]")]
    end = b',"notes":%b}' % _dumps(notes) if notes else b"}"
    return b"".join([_dumps(body)[:-1], *lists, end])


def _entries(plan: Plan, answer: Answer) -> dict[str, list[Any]]:
    entries = {}
    for output in plan.outputs:
        values: Any = (output.as_json or output.arrays[0].values)(answer)
        entries[output.field] = values if type(values) is list else values.tolist()
    return entries
