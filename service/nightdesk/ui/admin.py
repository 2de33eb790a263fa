"""Prompts, keys, the audit log and the service's health."""

from fastapi import APIRouter, Request, Response

from nightdesk.api import audit, prompts, status
from nightdesk.api.common import ADMIN_ONLY, Cursor, TheCaller, TheDesk
from nightdesk.ui.rendering import render

router = APIRouter()


@router.get("/prompts", dependencies=[ADMIN_ONLY])
def prompts_page(request: Request, desk: TheDesk) -> Response:
    return render(request, "prompts", prompts=prompts.list_prompts(desk).items)


@router.get("/keys", dependencies=[ADMIN_ONLY])
def keys_page(request: Request, desk: TheDesk, caller: TheCaller) -> Response:
    return render(request, "keys", keys=desk.keys.where(), collections=desk.opener.scope(caller, None))


@router.get("/audit", dependencies=[ADMIN_ONLY])
def audit_page(request: Request, desk: TheDesk, cursor: Cursor = 0) -> Response:
    names = {key.id: key.name for key in desk.keys.where()}
    return render(request, "audit", listing=audit.list_audit(desk, cursor, 50), names=names)


@router.get("/health")
def health_page(request: Request, desk: TheDesk, caller: TheCaller) -> Response:
    undelivered = [row for row in desk.outbox.waiting() if row.error] if caller.is_admin else []
    return render(
        request,
        "health",
        state=status.get_status(desk, caller),
        has_web=desk.has_web,
        database=desk.database.engine.name,
        undelivered=undelivered,
    )
