"""Starting, following and cancelling runs."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Header, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from starlette.concurrency import run_in_threadpool

from nightdesk.api.common import Cursor, Limit, Listing, TheCaller, TheDesk, Wait
from nightdesk.errors import Conflict, NotFound
from nightdesk.runs.entry import Entry
from nightdesk.runs.export.formats import MEDIA_TYPES, Format
from nightdesk.runs.feedback import Feedback, take_feedback
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import ENDED, Event, Run, RunRequest
from nightdesk.runs.replay import Replay, replay
from nightdesk.runs.transcript import Node, transcript
from nightdesk_memory.schema import runs

router = APIRouter(prefix="/runs", tags=["runs"])
BYTES = "application/octet-stream"
POLLING = 0.15


def _entry(desk: TheDesk, caller: TheCaller, run_id: str) -> Entry:
    return desk.ledger.get(run_id, caller)


TheRun = Annotated[Entry, Depends(_entry)]


@router.post("")
async def start_run(
    desk: TheDesk,
    body: RunRequest,
    caller: TheCaller,
    wait: Wait = 0,
    idempotency_key: Annotated[str | None, Header(max_length=255)] = None,
) -> Run:
    run = await run_in_threadpool(desk.start_run, caller, body, idempotency_key)
    return await when_settled(desk.ledger, run, wait)


@router.get("")
def list_runs(
    desk: TheDesk, caller: TheCaller, cursor: Cursor = 0, limit: Limit = 50, parent: str | None = None
) -> Listing[Run]:
    """The key's own, or for an admin, all. With `parent`, the children of that one."""
    return page_of(desk.ledger.newest(caller, cursor, limit + 1, runs.c.parent == parent), limit)


def page_of(entries: list[Entry], limit: int) -> Listing[Run]:
    more = str(entries[limit - 1].seq) if len(entries) > limit else None
    return Listing(items=[entry.show() for entry in entries[:limit]], next=more)


@router.get("/{run_id}")
async def get_run(desk: TheDesk, run: TheRun, wait: Wait = 0) -> Run:
    return await when_settled(desk.ledger, run.id, wait)


@router.get("/{run_id}/events", response_class=EventSourceResponse)
async def follow_run(
    desk: TheDesk, run: TheRun, last_event_id: Annotated[int, Header(ge=0, le=2**62)] = 0
) -> AsyncIterable[ServerSentEvent]:
    """All events so far, then each new one, until the run ends."""
    async for event in _events(desk.ledger, run.id):
        if event.seq > last_event_id:
            yield ServerSentEvent(data=event, event=event.type, id=str(event.seq))


@router.get(
    "/{run_id}/export",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}},
)
def export_run(run: TheRun, format: Format = "md") -> Response:
    if run.status not in ENDED:
        raise Conflict("The run has not ended yet.")
    headers = {"Content-Disposition": f'attachment; filename="{run.request.kind}-{run.id}.{format}"'}
    return Response(run.export(format), media_type=MEDIA_TYPES[format], headers=headers)


@router.get("/{run_id}/files/{name:path}", response_class=Response, responses={200: {"content": {BYTES: {}}}})
def download_file(desk: TheDesk, run: TheRun, name: str) -> Response:
    """Always as a download, since code made it."""
    if (data := desk.ledger.files(run.id, name).get(name)) is None:
        raise NotFound(f"The run has no file named {name[:200]!r}.")
    disposition = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2])}"
    return Response(data, media_type=BYTES, headers={"Content-Disposition": disposition})


@router.get("/{run_id}/transcript")
def get_transcript(desk: TheDesk, run: TheRun) -> Node:
    return transcript(run, desk.ledger)


@router.post("/{run_id}/replay")
def replay_run(desk: TheDesk, run: TheRun) -> Replay:
    """Performs the run again from its record, with no model and no network, and says whether it came out the same."""
    return replay(run, desk.steps)


@router.post("/{run_id}/cancel")
def cancel_run(desk: TheDesk, run: TheRun) -> Run:
    desk.steps.cancel(run.id)
    desk.workflows.wake()
    return desk.ledger.get(run.id).show()


@router.post("/{run_id}/feedback")
def give_feedback(desk: TheDesk, run: TheRun, body: Feedback) -> Run:
    """Wrong retires what the run taught. With a correction, the question gets that answer from then on."""
    asker = desk.keys.get(run.key)  # an admin's word on a member's run corrects that member's memory
    take_feedback(run, body, asker.owner, desk.tools.seen_by(asker), desk.ledger, desk.skills(asker))
    return desk.ledger.get(run.id).show()


async def when_settled(ledger: Ledger, run: str, seconds: float) -> Run:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds), contextlib.aclosing(until_settled(ledger, run)) as events:
            async for _ in events:
                pass
    return await run_in_threadpool(lambda: ledger.get(run).show())


async def until_settled(ledger: Ledger, run: str) -> AsyncGenerator[Event]:
    """Until it has ended, or waits for a person: the caller may be that person."""
    async with contextlib.aclosing(_events(ledger, run)) as events:
        async for event in events:
            yield event
            if event.type == "waiting" and len(await run_in_threadpool(ledger.awaited, run)):
                return


async def _events(ledger: Ledger, run: str) -> AsyncGenerator[Event]:
    loop, news, after = asyncio.get_running_loop(), asyncio.Event(), 0

    def listen(changed: str) -> None:
        if changed == run:
            loop.call_soon_threadsafe(news.set)

    ledger.listeners.add(listen)
    try:
        while True:
            news.clear()
            for event in await run_in_threadpool(ledger.events, run, after):
                yield event
                if event.type in ENDED:
                    return
                after = event.seq
            with contextlib.suppress(TimeoutError):  # another process tells no listener here
                await asyncio.wait_for(news.wait(), POLLING if ledger.database.is_shared else None)
    finally:
        ledger.listeners.discard(listen)
