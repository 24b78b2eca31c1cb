"""Readiness."""

from fastapi import APIRouter

from vizinho.api.schema import NO_QUERY
from vizinho.api.service import TheService

router = APIRouter(tags=["operations"], dependencies=NO_QUERY)


@router.get("/health")
async def health(service: TheService) -> dict[str, str]:
    """Answer 200 once the datasets are loaded and while the database answers, else 503."""
    await service.check_ready()
    return {"status": "ok"}
