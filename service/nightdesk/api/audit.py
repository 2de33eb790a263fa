"""The audit log."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from nightdesk.access import audit
from nightdesk.api.common import ADMIN_ONLY, JSON_LINES, Cursor, Limit, Listing, TheDesk, json_lines

router = APIRouter(prefix="/audit", tags=["access"], dependencies=[ADMIN_ONLY])


@router.get("")
def list_audit(
    desk: TheDesk,
    cursor: Cursor = 0,
    limit: Limit = 100,
    key: str | None = None,
    action: str | None = None,
    run: str | None = None,
) -> Listing[audit.Record]:
    """Newest first."""
    found = audit.newest(desk.database, cursor, limit + 1, key=key, action=action, run=run)
    return Listing(items=found[:limit], next=str(found[limit - 1].seq) if len(found) > limit else None)


@router.get("/verify")
def verify_audit(
    desk: TheDesk, head: Annotated[str | None, Query(description="From an earlier check.")] = None
) -> audit.Verification:
    return audit.verify(desk.database, head)


@router.get("/export", response_class=StreamingResponse, responses={200: {"content": {JSON_LINES: {}}}})
def export_audit(desk: TheDesk) -> StreamingResponse:
    """Oldest first."""
    return json_lines(audit.oldest_first(desk.database), "audit.jsonl")
