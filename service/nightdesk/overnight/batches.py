"""Many runs at once. They are held back, and let into the queue a few at a time."""

import secrets
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from nightdesk.access import audit
from nightdesk.access.callers import Caller
from nightdesk.errors import Conflict, NightdeskError, NotFound
from nightdesk.runs.ledger import UNFINISHED, new_run, restart
from nightdesk.runs.opening import Opener
from nightdesk.runs.records import ENDED, Progress, RunRequest, Unattended
from nightdesk.runs.steps import Steps
from nightdesk_memory.schema import batches, events, runs

SAMPLE = 50  # the latest runs, whose pace gives the estimate


class Batch(BaseModel):
    id: str
    status: Literal["running", "done", "cancelled"]
    counts: dict[str, int] = Field(description="How many of its runs have each status.")
    seconds_left: float | None = Field(description="An estimate.")
    runs: list[str]


@dataclass
class Batches:
    steps: Steps
    opener: Opener

    def __post_init__(self) -> None:
        self.ledger, self.database = self.steps.ledger, self.steps.ledger.database

    def add(self, caller: Caller, requests: list[RunRequest], idempotency_key: str | None) -> str:
        """With one bad request, none is taken."""
        batch, key, rows = secrets.token_hex(8), caller.id, []
        for request, progress in zip(requests, self._opened(caller, requests), strict=True):
            terms = Unattended(start=progress).model_dump(mode="json", exclude_defaults=True)
            rows.append(
                new_run(key, request, progress) | {"batch": batch, "held": True, "due": None, "unattended": terms}
            )
        with self.database.write() as connection:
            same = (batches.c.key == key) & (batches.c.idempotency_key == idempotency_key)
            if earlier := idempotency_key and connection.scalar(sa.select(batches.c.id).where(same)):
                asked = connection.scalars(
                    sa.select(runs.c.request).where(runs.c.batch == earlier).order_by(runs.c.seq)
                )
                if list(asked) != [row["request"] for row in rows]:
                    raise Conflict("This Idempotency-Key was used for a different request.")
                return str(earlier)
            connection.execute(batches.insert(), {"id": batch, "key": key, "idempotency_key": idempotency_key})
            connection.execute(runs.insert(), rows)
            connection.execute(events.insert(), [{"run": r["id"], "type": "queued", "message": "Queued"} for r in rows])
            audit.append(connection, key, "batch.started", batch, detail=f"{len(rows)} runs")
        return batch

    def ids(self, caller: Caller, *conditions: sa.ColumnElement[bool]) -> list[str]:
        query = sa.select(batches.c.id).where(caller.owns_rows(batches.c.key), *conditions)
        return [row.id for row in self.database.rows(query.order_by(batches.c.seq.desc()).limit(50))]

    def find(self, caller: Caller, batch: str) -> str:
        if not self.ids(caller, batches.c.id == batch):
            raise NotFound(f"There is no batch {batch[:100]}.")
        return batch

    def is_over(self, batch: str) -> bool:
        return not self.database.value(sa.select(runs.c.id).where(runs.c.batch == batch, UNFINISHED).limit(1))

    def get(self, batch: str) -> Batch:
        rows = self.database.rows(sa.select(*runs.c["id", "status"]).where(runs.c.batch == batch).order_by(runs.c.seq))
        counts = Counter(row.status for row in rows)
        left = sum(count for status, count in counts.items() if status not in ENDED)
        latest = [row.id for row in rows if row.status in ("done", "failed")][-SAMPLE:]
        ends = self.database.rows(sa.select(events.c.time).where(events.c.run.in_(latest), events.c.type.in_(ENDED)))
        pace = (max(ends).time - min(ends).time).total_seconds() / (len(ends) - 1) if len(ends) > 1 else None
        return Batch(
            id=batch,
            status="running" if left else "cancelled" if counts["cancelled"] else "done",
            counts=counts,
            seconds_left=0 if not left else pace and round(pace * left, 1),
            runs=[row.id for row in rows],
        )

    def cancel(self, batch: str) -> None:
        is_held = (runs.c.batch == batch) & runs.c.held.is_(True) & UNFINISHED
        with self.database.write() as connection:
            if held := list(connection.scalars(sa.select(runs.c.id).where(is_held))):
                connection.execute(runs.update().where(is_held), {"status": "cancelled", "held": False})
                connection.execute(
                    events.insert(), [{"run": r, "type": "cancelled", "message": "Cancelled"} for r in held]
                )
        for run in held:
            self.ledger.tell(run)
        for entry in self.ledger.where(runs.c.batch == batch, UNFINISHED):
            self.steps.cancel(entry.id)

    def retry(self, batch: str) -> None:
        """The runs that failed start afresh, under their old ids."""
        failed = self.ledger.where(runs.c.batch == batch, runs.c.status == "failed")
        opened = self._opened(self.steps.keys.get(failed[0].key), [entry.request for entry in failed]) if failed else []
        with self.database.write() as connection:
            for entry, progress in zip(failed, opened, strict=True):
                restart(connection, entry, Unattended(start=progress), "Queued again", held=True, due=None)

    def table(self, batch: str) -> list[dict[str, Any]]:
        rows = []
        for entry in self.ledger.each(runs.c.batch == batch):
            claims = entry.progress.claims
            sources = (", ".join(filter(None, [c.source, c.locator])) for claim in claims for c in claim.citations)
            rows.append(
                {"input": entry.request.text, "status": entry.status, "outcome": entry.progress.outcome}
                | {"answer": entry.answer, "evidence": " ".join(claim.text for claim in claims)[:30_000]}
                | {"sources": "; ".join(dict.fromkeys(sources)), "error": entry.progress.error, "run": entry.id}
            )
        return rows

    def _opened(self, caller: Caller, requests: list[RunRequest]) -> list[Progress]:
        """Questions that differ only in their words start alike."""
        known: dict[str, Progress] = {}
        opened = []
        for number, request in enumerate(requests, 1):
            alike = request.model_dump_json(exclude={"input"} if request.kind in ("ask", "report", "task") else None)
            try:
                known[alike] = known.get(alike) or self.opener.open(caller, request)
            except NightdeskError as error:
                raise type(error)(f"Run {number}: {error}") from None
            opened.append(known[alike])
        return opened
