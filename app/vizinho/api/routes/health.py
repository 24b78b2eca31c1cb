"""Readiness and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from vizinho.api.openapi import NO_QUERY
from vizinho.api.service import TheService

router = APIRouter(tags=["operations"], dependencies=NO_QUERY)


@router.get("/health")
async def health(service: TheService) -> dict[str, str]:
    """Answer 200 once the datasets are loaded and while the database answers, else 503."""
    await service.check_ready()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Give Prometheus the figures of all of this server's workers."""
    return Response(await request.app.state.metrics.scrape(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
