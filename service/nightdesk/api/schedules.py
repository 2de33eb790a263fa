"""Schedules, and the digest of what their runs found."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from nightdesk.api.common import Cursor, Limit, Listing, TheDesk, Wait
from nightdesk.api.runs import page_of, when_settled
from nightdesk.overnight.schedules import Plan, Schedule
from nightdesk.runs.records import Run
from nightdesk_memory.schema import now

router = APIRouter(tags=["schedules"])


class Digest(BaseModel):
    title: str
    text: str
    runs: list[dict[str, Any]]


@router.post("/schedules")
def add_schedule(desk: TheDesk, body: Plan, request: Request) -> Schedule:
    return desk.schedules.add(request.state.key, body)


@router.get("/schedules")
def list_schedules(desk: TheDesk) -> Listing[Schedule]:
    return Listing(items=desk.schedules.all())


@router.get("/schedules/{schedule_id}")
def get_schedule(desk: TheDesk, schedule_id: str) -> Schedule:
    return desk.schedules.get(schedule_id)


@router.patch("/schedules/{schedule_id}")
def edit_schedule(desk: TheDesk, schedule_id: str, body: dict[str, Any]) -> Schedule:
    """Takes any of a schedule's fields, such as `{"paused": true}`."""
    try:
        return desk.schedules.edit(schedule_id, body)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@router.delete("/schedules/{schedule_id}", status_code=204)
def delete_schedule(desk: TheDesk, schedule_id: str) -> None:
    """Its runs stay."""
    desk.schedules.delete(schedule_id)


@router.post("/schedules/{schedule_id}/run")
async def run_schedule(desk: TheDesk, schedule_id: str, wait: Wait = 0) -> Run:
    run = await run_in_threadpool(desk.schedules.run_now, schedule_id)
    desk.workflows.wake()
    return await when_settled(desk.ledger, run, wait)


@router.get("/schedules/{schedule_id}/runs")
def list_scheduled_runs(desk: TheDesk, schedule_id: str, cursor: Cursor = 0, limit: Limit = 50) -> Listing[Run]:
    return page_of(desk.ledger.newest(cursor, limit + 1, schedule=desk.schedules.get(schedule_id).id), limit)


@router.get("/digest")
def get_digest(desk: TheDesk, hours: Annotated[float, Query(gt=0, le=24 * 366)] = 24) -> Digest:
    """What changed or failed in all schedules, as Markdown."""
    message = desk.outbox.message(desk.outbox.since(now() - timedelta(hours=hours)))
    return Digest(title=message.title, text=message.markdown, runs=message.runs)
