"""Schedules, and the digest of what their runs found."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from nightdesk.api.common import Cursor, Limit, Listing, TheCaller, TheDesk, Wait
from nightdesk.api.problems import as_a_bad_request
from nightdesk.api.runs import page_of, when_settled
from nightdesk.overnight.schedules import Plan, Schedule
from nightdesk.runs.ledger import seen_by
from nightdesk.runs.records import Run
from nightdesk_memory.schema import now, runs

router = APIRouter(tags=["schedules"])


class Digest(BaseModel):
    title: str
    text: str
    runs: list[dict[str, Any]]


@router.post("/schedules")
def add_schedule(desk: TheDesk, caller: TheCaller, body: Plan) -> Schedule:
    return desk.schedules.add(caller, body)


@router.get("/schedules")
def list_schedules(desk: TheDesk, caller: TheCaller) -> Listing[Schedule]:
    return Listing(items=desk.schedules.all(caller))


@router.get("/schedules/{schedule_id}")
def get_schedule(desk: TheDesk, caller: TheCaller, schedule_id: str) -> Schedule:
    return desk.schedules.get(caller, schedule_id)


@router.patch("/schedules/{schedule_id}")
def edit_schedule(
    desk: TheDesk,
    caller: TheCaller,
    schedule_id: str,
    body: Annotated[dict[str, Any], Body(examples=[{"paused": True}])],
) -> Schedule:
    """Takes any of a schedule's fields, such as `{"paused": true}`."""
    with as_a_bad_request():
        return desk.schedules.edit(caller, schedule_id, body)


@router.delete("/schedules/{schedule_id}", status_code=204)
def delete_schedule(desk: TheDesk, caller: TheCaller, schedule_id: str) -> None:
    """Its runs stay."""
    desk.schedules.delete(caller, schedule_id)


@router.post("/schedules/{schedule_id}/run")
async def run_schedule(desk: TheDesk, caller: TheCaller, schedule_id: str, wait: Wait = 0) -> Run:
    run = await run_in_threadpool(desk.schedules.run_now, caller, schedule_id)
    desk.workflows.wake()
    return await when_settled(desk.ledger, run, wait)


@router.get("/schedules/{schedule_id}/runs")
def list_scheduled_runs(
    desk: TheDesk, caller: TheCaller, schedule_id: str, cursor: Cursor = 0, limit: Limit = 50
) -> Listing[Run]:
    return page_of(
        desk.ledger.newest(caller, cursor, limit + 1, runs.c.schedule == desk.schedules.get(caller, schedule_id).id),
        limit,
    )


@router.get("/digest")
def get_digest(desk: TheDesk, caller: TheCaller, hours: Annotated[float, Query(gt=0, le=24 * 366)] = 24) -> Digest:
    """What changed or failed in the key's schedules, as Markdown."""
    message = desk.outbox.message(desk.outbox.since(now() - timedelta(hours=hours), seen_by(caller)))
    return Digest(title=message.title, text=message.markdown, runs=message.runs)
