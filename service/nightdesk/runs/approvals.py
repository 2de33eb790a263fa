"""Actions and results that wait for a person. A waiting run holds no worker, and no answer in time means no."""

import secrets
from datetime import datetime, timedelta
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from nightdesk.access import audit
from nightdesk.access.callers import Caller, Moment
from nightdesk.agents.state import NeedsApproval
from nightdesk.errors import Conflict, InvalidInput, NotFound
from nightdesk.runs.records import Input
from nightdesk_memory.database import Database
from nightdesk_memory.schema import approvals, now, runs

_PENDING = (approvals.c.approved.is_(None), approvals.c.run.in_(sa.select(runs.c.id).where(runs.c.status == "waiting")))


class Approval(BaseModel):
    id: str
    run: str
    kind: Literal["action", "result"]
    action: str = Field(description="Exactly what would be done, or the result to sign off.")
    editable: str | None = Field(description="The end of the action, which `edit` replaces.")
    expires: Moment
    approved: bool | None
    edit: str | None
    note: str | None
    decided_by: str | None


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"approve": True}]})

    approve: bool
    edit: str | None = Field(None, pattern=r"^[^\x00]+$", max_length=20_000, description="To be done instead.")
    note: Input | None = Field(None, description="Why it is refused. With one, a result is sent back to be done again.")


def request(connection: sa.Connection, run: str, key: str, wanted: NeedsApproval, hours: float) -> datetime:
    """Returns when the run is to go on without an answer."""
    approval, expires = secrets.token_hex(8), now() + timedelta(hours=hours)
    asked = {"kind": wanted.kind, "action": str(wanted), "editable": wanted.editable}
    connection.execute(approvals.insert(), {"id": approval, "run": run, "expires": expires} | asked)
    audit.append(connection, key, "approval.requested", approval, run, audit.digest(str(wanted)))
    return expires


def pending(database: Database, *conditions: sa.ColumnElement[bool]) -> list[Approval]:
    return _where(database, *_PENDING, approvals.c.expires > now(), *conditions)


def for_caller(caller: Caller) -> sa.ColumnElement[bool]:
    return sa.true() if caller.is_admin else approvals.c.run.in_(sa.select(runs.c.id).where(runs.c.key == caller.id))


def latest(database: Database, run: str) -> Approval:
    return _where(database, approvals.c.run == run)[-1]


def decide(database: Database, approval: str, decision: Decision, caller: Caller) -> Approval:
    this = approvals.c.id == approval
    if not (found := next(iter(_where(database, this, for_caller(caller))), None)):
        raise NotFound(f"There is no approval {approval[:100]}.")
    if decision.edit and (found.editable is None or not decision.approve):
        raise InvalidInput("`edit` goes with approving an action that has an `editable` part. A result takes a `note`.")
    decided = {"approved": decision.approve, "edit": decision.edit, "note": decision.note, "decided_by": caller.id}
    with database.write() as connection:
        if not connection.execute(
            approvals.update().where(this, approvals.c.expires > now(), *_PENDING), decided
        ).rowcount:
            raise Conflict("It no longer waits: it has been decided, has expired, or its run has ended.")
        connection.execute(runs.update().where(runs.c.id == found.run), {"due": now(), "status": "running"})
        verdict = "edited" if decision.edit else "given" if decision.approve else "refused"
        audit.append(
            connection,
            caller.id,
            f"approval.{verdict}",
            approval,
            found.run,
            audit.digest(decision.edit or found.action),
        )
    return found.model_copy(update=decided)


def _where(database: Database, *conditions: sa.ColumnElement[bool]) -> list[Approval]:
    rows = database.rows(sa.select(approvals).where(*conditions).order_by(approvals.c.seq))
    return [Approval(**row._mapping) for row in rows]
