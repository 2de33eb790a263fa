"""The folders and sites that collections follow."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from nightdesk.api.common import ADMIN_ONLY, Listing, TheDesk, Wait, wait_until
from nightdesk.desk import Desk
from nightdesk.library.records import Follow

router = APIRouter(tags=["library"], dependencies=[ADMIN_ONLY])


class FollowRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"location": "/srv/contracts"}]})

    location: str = Field(max_length=4000, description="A folder's full path on the server, or a site's first page.")
    depth: int = Field(2, ge=0, le=20, description="For a site: how many links from the first page.")
    interval: int | None = Field(None, ge=1, le=10**8, description="Seconds. Default: 60, or a day for a site.")


@router.post("/collections/{name}/follows")
async def follow_place(desk: TheDesk, name: str, body: FollowRequest, wait: Wait = 0) -> Follow:
    follow = await run_in_threadpool(desk.follower.add, name, body.location, body.depth, body.interval)
    return await when_read(desk, follow, wait)


@router.get("/follows")
def list_follows(desk: TheDesk) -> Listing[Follow]:
    return Listing(items=desk.follower.all())


@router.get("/follows/{follow_id}")
async def get_follow(desk: TheDesk, follow_id: str, wait: Wait = 0) -> Follow:
    return await when_read(desk, follow_id, wait)


@router.post("/follows/{follow_id}/sync")
async def sync_follow(desk: TheDesk, follow_id: str, wait: Wait = 0) -> Follow:
    desk.follower.sync((await run_in_threadpool(desk.follower.get, follow_id)).id)
    return await when_read(desk, follow_id, wait)


@router.delete("/follows/{follow_id}", status_code=204)
def unfollow(desk: TheDesk, follow_id: str, documents: bool = False) -> None:
    """Its documents stay, unless `documents` is true."""
    desk.follower.remove(follow_id, documents)


async def when_read(desk: Desk, follow: str, seconds: float) -> Follow:
    await wait_until(lambda: not desk.follower.get(follow).syncing, seconds)
    return await run_in_threadpool(desk.follower.get, follow)
