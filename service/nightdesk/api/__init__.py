"""The REST door, and the protocols that lead to it."""

from fastapi import APIRouter, Depends, FastAPI, Security
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from nightdesk import __version__
from nightdesk.api import (
    approvals,
    audit,
    batches,
    chat,
    checks,
    destinations,
    documents,
    follows,
    keys,
    memory,
    outside,
    problems,
    prompts,
    runs,
    schedules,
    skills,
    status,
    teams,
)
from nightdesk.api.common import keep_readers_reading
from nightdesk.api.gate import Gate
from nightdesk.api.mcp import McpEndpoint
from nightdesk.desk import Desk

SUBJECTS = (
    status,
    runs,
    documents,
    follows,
    checks,
    memory,
    skills,
    outside,
    teams,
    approvals,
    schedules,
    destinations,
    batches,
    prompts,
    keys,
    audit,
    chat,
)


def create_app(desk: Desk) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="nightdesk",
        version=__version__,
        summary="Answers and reports from your documents and the web, with every sentence tied to a stored quote.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        # Its own traces and logs would hold queries.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.desk = desk
    app.add_middleware(Gate, desk=desk)
    problems.install(app)
    # The gate checks keys before any body is read; this only tells the API docs about them.
    needs_a_key = Security(HTTPBearer(auto_error=False))
    v1 = APIRouter(
        prefix="/v1", dependencies=[needs_a_key, Depends(keep_readers_reading)], responses=problems.RESPONSES
    )
    for module in SUBJECTS:
        v1.include_router(module.router)
    app.include_router(v1)
    app.include_router(status.probes)
    app.add_route("/mcp", McpEndpoint(app), name="mcp", include_in_schema=False)  # type: ignore[arg-type]
    return app
