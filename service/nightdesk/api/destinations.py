"""Where notifications go. A destination's URL may be a secret, so it is never shown again."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from nightdesk.api.common import ADMIN_ONLY, Listing, TheDesk
from nightdesk.overnight.destinations import Destination

router = APIRouter(tags=["schedules"], dependencies=[ADMIN_ONLY])


class Defined(BaseModel):
    name: str
    kind: str
    digest: str | None
    approvals: bool
    secret: str | None = Field(None, description="A webhook's, only in the reply that defines it.")


class Waiting(BaseModel):
    id: str
    destination: str
    attempts: int
    due: datetime | None = Field(description="Null once it has been given up.")
    error: str | None


@router.put("/destinations/{name}")
def put_destination(
    desk: TheDesk, name: Annotated[str, Path(pattern=r"^[\w.-]{1,100}$")], body: Destination
) -> Defined:
    desk.outbox.put_destination(name, body)
    return Defined(
        name=name,
        kind=body.kind,
        digest=body.digest,
        approvals=body.approvals,
        secret=body.secret if body.kind == "webhook" else None,
    )


@router.get("/destinations")
def list_destinations(desk: TheDesk) -> Listing[Defined]:
    known = sorted(desk.outbox.destinations().items())
    return Listing(
        items=[
            Defined(name=name, kind=d.kind, digest=d.digest, approvals=d.approvals, secret=None) for name, d in known
        ]
    )


@router.delete("/destinations/{name}", status_code=204)
def delete_destination(desk: TheDesk, name: str) -> None:
    desk.outbox.delete_destination(name)


@router.get("/outbox")
def list_outbox(desk: TheDesk) -> Listing[Waiting]:
    rows = desk.outbox.waiting()
    return Listing(items=[Waiting(**{**row._mapping, "due": row.due and row.due.replace(tzinfo=UTC)}) for row in rows])
