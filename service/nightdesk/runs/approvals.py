"""Actions that wait for a person. A waiting run holds no worker, and no answer in time means no."""

import secrets
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from pydantic import BaseModel, Field

from nightdesk.errors import Conflict, NotFound
from nightdesk_memory.database import Database
from nightdesk_memory.schema import approvals, now, runs

_PENDING = (approvals.c.approved.is_(None), approvals.c.run.in_(sa.select(runs.c.id).where(runs.c.status == "waiting")))


class Approval(BaseModel):
    id: str
    run: str
    action: str = Field(description="Exactly what would be done.")
    expires: datetime
    approved: bool | None


def request(connection: sa.Connection, run: str, action: str, hours: float) -> datetime:
    """Returns when the run is to go on without an answer."""
    expires = now() + timedelta(hours=hours)
    connection.execute(
        approvals.insert(), {"id": secrets.token_hex(8), "run": run, "action": action, "expires": expires}
    )
    return expires


def pending(database: Database) -> list[Approval]:
    return _where(database, *_PENDING, approvals.c.expires > now())


def latest(database: Database, run: str) -> Approval:
    return _where(database, approvals.c.run == run)[-1]


def decide(database: Database, approval: str, approved: bool, key: str) -> Approval:
    with database.write() as connection:
        waiting = approvals.update().where(approvals.c.id == approval, approvals.c.expires > now(), *_PENDING)
        run = connection.scalar(waiting.values(approved=approved, decided_by=key).returning(approvals.c.run))
        connection.execute(runs.update().where(runs.c.id == run), {"due": now()})
    found = _where(database, approvals.c.id == approval)
    if not found:
        raise NotFound(f"There is no approval {approval[:100]}.")
    if run is None:
        raise Conflict("It no longer waits: it has been decided, has expired, or its run has ended.")
    return found[0]


def _where(database: Database, *conditions: sa.ColumnElement[bool]) -> list[Approval]:
    rows = database.rows(sa.select(approvals).where(*conditions).order_by(approvals.c.seq))
    return [Approval.model_validate({**row._mapping, "expires": row.expires.replace(tzinfo=UTC)}) for row in rows]
