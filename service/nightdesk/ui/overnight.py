"""The morning view, and the schedules."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from nightdesk.api.common import TheCaller, TheDesk
from nightdesk.overnight import digest
from nightdesk.runs import approvals
from nightdesk.runs.ledger import seen_by
from nightdesk.ui.plots import moving_numbers
from nightdesk.ui.rendering import render
from nightdesk_memory.schema import now, runs

router = APIRouter()
TIMELINE = 40  # runs
MOST_SHOWN = 100


@router.get("/morning")
def morning_page(
    request: Request, desk: TheDesk, caller: TheCaller, hours: Annotated[int, Query(ge=1, le=8784)] = 24
) -> Response:
    since, names = (
        now() - timedelta(hours=hours),
        {schedule.id: schedule.name for schedule in desk.schedules.all(caller)},
    )
    entries = desk.outbox.since(since, seen_by(caller), newest=MOST_SHOWN)
    others = runs.c.status == "failed", runs.c.schedule.is_(None), runs.c.parent.is_(None), runs.c.created > since
    waiting = approvals.pending(desk.database, approvals.for_caller(caller))[:MOST_SHOWN]
    has_news = {entry.schedule for entry in entries if digest.has_news(entry)}
    return render(
        request,
        "morning",
        hours=hours,
        names=names,
        is_cut=len(entries) == MOST_SHOWN,
        waiting=[(approval, desk.ledger.get(approval.run)) for approval in waiting],
        changed=[entry for entry in entries if any(change.kind != "unchecked" for change in entry.progress.changes)],
        failed=[*filter(digest.has_failed, entries), *desk.ledger.newest(caller, None, 10, *others)],
        quiet=list(dict.fromkeys(entry.schedule for entry in entries if entry.schedule not in has_news)),
    )


@router.get("/schedules")
def schedules_page(request: Request, desk: TheDesk, caller: TheCaller) -> Response:
    return render(request, "schedules", schedules=desk.schedules.all(caller), destinations=desk.outbox.destinations())


@router.get("/schedules/{schedule_id}")
def schedule_page(request: Request, desk: TheDesk, caller: TheCaller, schedule_id: str) -> Response:
    schedule = desk.schedules.get(caller, schedule_id)
    entries = desk.ledger.newest(caller, None, TIMELINE, runs.c.schedule == schedule.id)
    places = list(desk.outbox.destinations())
    return render(
        request,
        "schedule",
        schedule=schedule,
        entries=entries,
        plots=moving_numbers(entries[::-1]),
        destinations=places,
    )
