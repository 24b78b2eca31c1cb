"""A query or a form can repeat any option, and the framework would keep the last value."""

from functools import cache
from typing import Any, get_args, get_origin

from fastapi import Request
from pydantic import BaseModel
from starlette.datastructures import ImmutableMultiDict

from vizinho.errors import InvalidInputError
from vizinho.formats.names import listed


async def refuse_repeats_in_query(request: Request) -> None:
    """A dependency of every route."""
    if request.scope["query_string"]:
        for parameter in request.scope["route"].dependant.query_params:
            refuse_repeats(request.query_params, parameter.field_info.annotation)


def refuse_repeats(given: ImmutableMultiDict[str, Any], model: type[BaseModel]) -> None:
    for name in (given.keys() & model.model_fields.keys()) - list_options(model):
        if len(values := list(dict.fromkeys(given.getlist(name)))) > 1:
            raise InvalidInputError(
                f"`{name}` takes one value, but got {listed(values)}. Keep one."
            )


@cache
def list_options(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(
        name for name, one in model.model_fields.items() if _takes_list(one.annotation)
    )


def _takes_list(annotation: object) -> bool:
    origin = get_origin(annotation)
    return origin is list or (origin is not dict and any(map(_takes_list, get_args(annotation))))
