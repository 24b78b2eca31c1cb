"""Entity tags and conditional requests (RFC 9110, section 13). A dataset's tag is its version."""

from typing import Annotated, Protocol, TypeVar

from fastapi import Depends, Header, Response

from vizinho.api.openapi import Name
from vizinho.api.service import TheService
from vizinho.catalog.write.precondition import Precondition

Tags = Annotated[list[str] | None, Header(description="Versions in quotes, or `*`.")]


class Versioned(Protocol):
    version: int


Tagged = TypeVar("Tagged", bound=Versioned)


def tagged(response: Response, answer: Tagged) -> Tagged:
    response.headers["ETag"] = f'"{answer.version}"'
    return answer


async def _precondition(if_match: Tags = None, if_none_match: Tags = None) -> Precondition:
    one_of = None if if_match is None else _versions(if_match)
    return Precondition(one_of, _versions(if_none_match or []))


def _versions(headers: list[str]) -> frozenset[str]:
    # A shell drops the quotes, and a proxy that compresses marks the tag as weak.
    tags = ",".join(headers).split(",")
    return frozenset(tag.strip().removeprefix("W/").strip('"') for tag in tags)


ThePrecondition = Annotated[Precondition, Depends(_precondition)]


async def _met(name: Name, precondition: ThePrecondition, service: TheService) -> Precondition:
    precondition.check(name, (await service.current(name)).manifest.version)
    return precondition


MetPrecondition = Annotated[Precondition, Depends(_met)]
"""For a long write: a mistyped name or a stale version is refused before its body is read."""
