"""Answers as the JSON that `/predict` gives."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import orjson

from vizinho.query.answer import Answer
from vizinho.query.plan import Plan
from vizinho.query.search_plan import SearchPlan

_dumps = partial(orjson.dumps, option=orjson.OPT_NON_STR_KEYS)


def render_json(plan: Plan, answers: Iterable[Answer], notes: list[str]) -> bytes:
    """Return a `PredictResponse`, written without building the model."""
    outputs, answers = plan.outputs, iter(answers)
    first = next(answers)
    lists: list[Any] = [output.json(first) for output in outputs]
    if (second := next(answers, None)) is not None:
        later = ([output.json(one) for output in outputs] for one in chain([second], answers))
        lists = joined_lists(plan, chain([lists], later))
    body = plan.heading.copy()
    for output, values in zip(outputs, lists, strict=True):
        if not output.target:
            body[output.field] = values
    if len(plan.votes) > 1:
        targets = body["targets"] = {target.target: {} for target, _ in plan.votes}
        for output, values in zip(outputs, lists, strict=True):
            if output.task:
                targets[plan.votes[output.target][0].target][output.field] = values
    return written(plan, body, notes)


def joined_lists(plan: SearchPlan, slices: Iterable[list[list[Any]]]) -> list[orjson.Fragment]:
    """Join each slice's lists. It is written at once, so that its objects go and its size shows."""
    texts: dict[int, list[bytes]] = {}
    nbytes = 0
    for lists in slices:
        for at, values in enumerate(lists):
            parts = texts.setdefault(at, [])
            parts += [b"," if parts else b"[", _dumps(values)[1:-1]]
            plan.check_answer(nbytes := nbytes + len(parts[-1]))
    return [orjson.Fragment(b"".join([*texts.pop(at), b"]"])) for at in list(texts)]


def written(plan: SearchPlan, body: dict[str, Any], notes: list[str]) -> bytes:
    whole = _dumps(body | {"notes": notes} if notes else body)
    plan.check_answer(len(whole))
    return whole
