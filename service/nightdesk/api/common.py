"""Parameters and shapes that several routes share."""

from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel

from nightdesk.desk import Desk

T = TypeVar("T")


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(_desk)]
Wait = Annotated[float, Query(ge=0, le=900, description="Seconds to wait for the work to end.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None
