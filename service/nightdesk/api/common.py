"""Parameters and shapes that several routes share."""

import asyncio
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator
from starlette.concurrency import run_in_threadpool

from nightdesk.access.callers import Caller
from nightdesk.desk import Desk

JSON_LINES = "application/x-ndjson"
# What a reader may send beside GET. None of it changes anything but the reader's own runs.
READERS_MAY = ("start_run", "cancel_run", "replay_run", "decide", "check_claim", "complete_chat", "make_sign_in_link")


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _require_admin(request: Request) -> None:
    request.state.caller.require("admin")


async def keep_readers_reading(request: Request) -> None:
    if request.method != "GET" and request.scope["route"].name not in READERS_MAY:
        request.state.caller.require("member")


def json_lines(items: Iterator[BaseModel], name: str) -> StreamingResponse:
    chunks = iter(lambda: "".join(f"{item.model_dump_json()}\n" for item in islice(items, 500)), "")
    return StreamingResponse(
        chunks, media_type=JSON_LINES, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


async def wait_until(is_over: Callable[[], bool], seconds: float) -> None:
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds and not await run_in_threadpool(is_over):
        await asyncio.sleep(min(0.01 + waited / 10, 0.4, seconds - waited))  # asking takes time from the work


ADMIN_ONLY = Depends(_require_admin)
TheDesk = Annotated[Desk, Depends(_desk)]
TheCaller = Annotated[Caller, Depends(_caller)]
Wait = Annotated[float, Query(ge=0, le=900, description="Seconds to wait for the work to end.")]
Cursor = Annotated[int, BeforeValidator(lambda cursor: cursor or 0), Query(ge=0, le=2**62)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Listing[T](BaseModel):
    items: list[T]
    next: str | None = None
