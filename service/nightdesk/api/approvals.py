"""What waits for a person."""

from fastapi import APIRouter

from nightdesk.api.common import Listing, TheCaller, TheDesk
from nightdesk.runs import approvals
from nightdesk.runs.approvals import Approval, Decision

router = APIRouter(prefix="/approvals", tags=["approvals"])


@router.get("")
def list_approvals(desk: TheDesk, caller: TheCaller, run: str | None = None) -> Listing[Approval]:
    """Those of the key's own runs; for an admin, of all. With `run`, those of that one and its descendants."""
    if run:
        return Listing(items=desk.ledger.awaited(desk.ledger.get(run, caller).id))
    return Listing(items=approvals.pending(desk.database, approvals.for_caller(caller)))


@router.post("/{approval_id}")
def decide(desk: TheDesk, caller: TheCaller, approval_id: str, body: Decision) -> Approval:
    decided = approvals.decide(desk.database, approval_id, body, caller)
    desk.ledger.emit([decided.run], "running", "A person has decided")
    desk.workflows.wake()
    return decided
