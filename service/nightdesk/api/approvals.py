"""Approvals, and the credentials that `fetch` attaches."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from nightdesk.agents.credentials import origin_of
from nightdesk.api.common import ADMIN_ONLY, Listing, TheDesk
from nightdesk.runs import approvals
from nightdesk.runs.approvals import Approval

router = APIRouter(tags=["approvals"])


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    approve: bool


class Host(BaseModel):
    host: str = Field(min_length=1, max_length=300, description="A host, which means HTTPS, or `http://host:port`.")
    header: str = Field("Authorization", pattern=r"^[A-Za-z0-9-]{1,100}$")


class Credential(Host):
    value: str = Field(pattern=r"^[!-~][ -~]{0,8000}$")


@router.get("/approvals")
def list_approvals(desk: TheDesk) -> Listing[Approval]:
    """Those that wait."""
    return Listing(items=approvals.pending(desk.ledger.database))


@router.post("/approvals/{approval_id}")
def decide(desk: TheDesk, approval_id: str, body: Decision, request: Request) -> Approval:
    decided = approvals.decide(desk.ledger.database, approval_id, body.approve, request.state.key)
    desk.ledger.set_status(decided.run, "running")
    desk.workflows.wake()
    return decided


@router.get("/credentials", dependencies=[ADMIN_ONLY])
def list_credentials(desk: TheDesk) -> Listing[Host]:
    """Their values are never shown."""
    return Listing(
        items=[Host(host=host, header=header) for host, header in desk.workshop.credentials.listed().items()]
    )


@router.put("/credentials", dependencies=[ADMIN_ONLY])
def put_credential(desk: TheDesk, body: Credential) -> Host:
    desk.workshop.credentials.put(body.host, body.header, body.value.strip())
    return Host(host=origin_of(body.host), header=body.header)


@router.delete("/credentials", status_code=204, dependencies=[ADMIN_ONLY])
def delete_credential(desk: TheDesk, host: str) -> None:
    desk.workshop.credentials.delete(host)
