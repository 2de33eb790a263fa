"""The audit log. Each entry's hash covers the one before, and text is only ever given by its digest."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from nightdesk_memory.database import Database
from nightdesk_memory.schema import audit, audit_head

ROWS_AT_ONCE = 5000


class Record(BaseModel):
    seq: int
    time: str
    key: str = Field(description="Who acted; empty for the service itself.")
    action: str
    target: str
    run: str | None
    detail: str
    hash: str


class Verification(BaseModel):
    ok: bool
    entries: int = Field(description="How many hold, from the first on.")
    head: str = Field(description="The last of their hashes. Keep it elsewhere, and give it to a later check.")
    problem: str | None = None


def digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def append(
    connection: sa.Connection, key: str, action: str, target: str, run: str | None = None, detail: str = ""
) -> None:
    head = connection.execute(sa.select(audit_head)).first()
    fields = [head.seq + 1 if head else 1, datetime.now(UTC).isoformat(), key, action, target, run, detail]
    row = dict(zip(Record.model_fields, [*fields, _chained(head.hash if head else "", fields)], strict=True))
    connection.execute(audit.insert(), row)
    connection.execute(audit_head.update() if head else audit_head.insert(), {"seq": row["seq"], "hash": row["hash"]})


def write(database: Database, key: str, action: str, target: str, run: str | None = None, detail: str = "") -> None:
    with database.write() as connection:
        append(connection, key, action, target, run, detail)


def newest(database: Database, before: int, limit: int, **equal: str | None) -> list[Record]:
    wanted = [audit.c[name] == value for name, value in equal.items() if value]
    query = sa.select(audit).where(audit.c.seq < before if before else sa.true(), *wanted)
    return [Record(**row._mapping) for row in database.rows(query.order_by(audit.c.seq.desc()).limit(limit))]


def oldest_first(database: Database) -> Iterator[Record]:
    after: sa.ColumnElement[bool] = sa.true()
    while rows := database.rows(sa.select(audit).where(after).order_by(audit.c.seq).limit(ROWS_AT_ONCE)):
        yield from (Record.model_construct(**row._mapping) for row in rows)
        after = audit.c.seq > rows[-1].seq


def verify(database: Database, earlier_head: str | None = None) -> Verification:
    found = Verification(ok=False, entries=0, head="")
    expected = {row.hash for row in database.rows(sa.select(audit_head))} or {"the head itself"}
    expected |= {earlier_head} if earlier_head else set()
    for record in oldest_first(database):
        *fields, stored = vars(record).values()
        if stored != _chained(found.head, fields):
            found.problem = f"Entry {found.entries + 1} has been changed or removed."
            return found
        found.entries, found.head = found.entries + 1, stored
        expected.discard(stored)
    found.ok = not expected
    found.problem = "The log's end has been removed, or the log has been rewritten." if expected else None
    return found


def _chained(previous: str, fields: list[object]) -> str:
    return hashlib.sha256(json.dumps([previous, *fields], default=repr).encode()).hexdigest()
