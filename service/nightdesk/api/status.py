"""Whether the service is ready, as opposed to merely alive."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from nightdesk.api.common import TheDesk

router = APIRouter(tags=["status"])


class ServiceStatus(BaseModel):
    ready: bool
    model: str = Field(description="As Ollama names it, or `none`.")
    ollama_url: str | None
    reach: str
    indexing: int = Field(description="Passages that still wait for their vectors.")
    indexing_problem: str | None
    failing_skills: list[str]
    problem: str | None = Field(description="Why the service is not ready.")


@router.get("/status")
def get_status(desk: TheDesk) -> ServiceStatus:
    gateway = desk.tools.gateway
    problem = gateway.problem() if gateway.model else None
    return ServiceStatus(
        ready=problem is None,
        model=gateway.model or "none",
        ollama_url=gateway.url,
        reach=desk.settings.reach_mode,
        indexing=desk.tools.embedding.backlog(),
        indexing_problem=desk.tools.embedding.problem,
        failing_skills=desk.workshop.skills.failing(),
        problem=problem,
    )
