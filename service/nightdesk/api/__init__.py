"""The REST door."""

from fastapi import APIRouter, FastAPI, Security
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from nightdesk import __version__
from nightdesk.api import (
    approvals,
    batches,
    checks,
    destinations,
    documents,
    follows,
    memory,
    problems,
    runs,
    schedules,
    skills,
    status,
)
from nightdesk.api.gate import Gate
from nightdesk.desk import Desk


def create_app(desk: Desk) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="nightdesk",
        version=__version__,
        summary="Answers and reports from your documents and the web, with every sentence tied to a stored quote.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.desk = desk
    app.add_middleware(Gate, database=desk.library.database)
    problems.install(app)
    # The gate checks keys before any body is read; this only tells the API docs about them.
    v1 = APIRouter(prefix="/v1", dependencies=[Security(HTTPBearer(auto_error=False))], responses=problems.RESPONSES)
    for module in (
        status,
        runs,
        documents,
        follows,
        memory,
        skills,
        approvals,
        schedules,
        destinations,
        batches,
        checks,
    ):
        v1.include_router(module.router)
    app.include_router(v1)

    @app.get("/healthz", tags=["status"])
    async def alive() -> dict[str, str]:
        return {"status": "alive"}

    return app
