"""Whether the service is ready, as opposed to merely alive."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from nightdesk.api.common import TheCaller, TheDesk
from nightdesk.api.problems import RESPONSES

router, probes = APIRouter(tags=["status"]), APIRouter(tags=["status"])


class ServiceStatus(BaseModel):
    ready: bool
    model: str = Field(description="As Ollama names it, or `none`.")
    ollama_url: str | None
    reach: str
    indexing: int = Field(description="Passages that still wait for their vectors.")
    indexing_problem: str | None
    failing_skills: list[str]
    workers: int
    runs: dict[str, int] = Field(description="How many are queued, running and waiting.")
    problem: str | None = Field(description="Why the service is not ready.")


@router.get("/status")
def get_status(desk: TheDesk, caller: TheCaller) -> ServiceStatus:
    gateway = desk.tools.gateway
    problem = gateway.problem() if gateway.model else None
    return ServiceStatus(
        ready=problem is None,
        model=gateway.model or "none",
        ollama_url=",".join(gateway.pool.limits) or None,
        reach=desk.settings.reach_mode,
        indexing=desk.tools.embedding.backlog(),
        indexing_problem=desk.tools.embedding.problem,
        failing_skills=desk.skills(caller).failing(),
        workers=desk.workflows.presence.count,
        runs=desk.ledger.unfinished(),
        problem=problem,
    )


@probes.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "alive"}


@probes.get("/metrics", response_class=PlainTextResponse, responses=RESPONSES)
def get_metrics(desk: TheDesk) -> PlainTextResponse:
    """For Prometheus. Any key may read them."""
    monitor = desk.monitor
    for status, count in desk.ledger.unfinished().items():
        monitor.unfinished.labels(status).set(count)
    monitor.indexing.set(desk.tools.embedding.backlog())
    monitor.workers.set(desk.workflows.presence.count)
    return PlainTextResponse(generate_latest(monitor.registry), media_type=CONTENT_TYPE_LATEST)
