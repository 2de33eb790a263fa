"""Keys, and links that sign a browser in."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from nightdesk.access.callers import Caller, Terms
from nightdesk.api.common import ADMIN_ONLY, Listing, TheCaller, TheDesk
from nightdesk.api.problems import as_a_bad_request

router = APIRouter(tags=["access"])


class NewKey(Caller):
    key: str = Field(description="The secret. It is shown only now.")


class Link(BaseModel):
    path: str = Field(description="On this service. It works once, within an hour.")


@router.post("/keys", dependencies=[ADMIN_ONLY])
def add_key(desk: TheDesk, caller: TheCaller, body: Terms) -> NewKey:
    made, secret = desk.keys.add(body, caller)
    return NewKey(**dict(made), key=secret)


@router.get("/keys", dependencies=[ADMIN_ONLY])
def list_keys(desk: TheDesk) -> Listing[Caller]:
    return Listing(items=desk.keys.where())


@router.patch("/keys/{key_id}", dependencies=[ADMIN_ONLY])
def edit_key(
    desk: TheDesk, caller: TheCaller, key_id: str, body: Annotated[dict[str, Any], Body(examples=[{"rate_limit": 60}])]
) -> Caller:
    """Takes any of a key's terms. It can gain collections, but not lose any."""
    with as_a_bad_request():
        return desk.keys.edit(key_id, body, caller)


@router.delete("/keys/{key_id}", status_code=204, dependencies=[ADMIN_ONLY])
def revoke_key(desk: TheDesk, caller: TheCaller, key_id: str) -> None:
    """Its sessions end, and its runs and schedules fail from their next step on."""
    desk.keys.revoke(key_id, caller)


@router.get("/me")
def get_own_key(caller: TheCaller) -> Caller:
    return caller


@router.post("/me/link")
def make_sign_in_link(desk: TheDesk, caller: TheCaller) -> Link:
    return Link(path=f"/signin?link={desk.sessions.open(caller, is_link=True)}")
