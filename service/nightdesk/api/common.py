"""Parameters and shapes that several routes share."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, BeforeValidator
from starlette.concurrency import run_in_threadpool

from nightdesk.desk import Desk
from nightdesk.errors import Forbidden
from nightdesk.keys import ADMIN

T = TypeVar("T")


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


async def _require_admin(request: Request) -> None:
    if request.state.key != ADMIN:
        raise Forbidden("Only an admin may do this.")


async def wait_until(is_over: Callable[[], bool], seconds: float) -> None:
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds and not await run_in_threadpool(is_over):
        await asyncio.sleep(min(0.01 + waited / 10, 0.4, seconds - waited))  # asking takes time from the work


ADMIN_ONLY = Depends(_require_admin)
TheDesk = Annotated[Desk, Depends(_desk)]
Wait = Annotated[float, Query(ge=0, le=900, description="Seconds to wait for the work to end.")]
Cursor = Annotated[int, BeforeValidator(lambda cursor: cursor or 0), Query(ge=0, le=2**62)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None
