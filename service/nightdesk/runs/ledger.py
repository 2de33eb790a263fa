"""The stored record of runs: state, events, model calls, and the sources that each has read."""

import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from nightdesk.errors import Conflict, NotFound
from nightdesk.runs.records import ENDED, Event, Progress, Run, RunRequest, Status
from nightdesk.runs.render import render
from nightdesk.trail import Trail
from nightdesk_memory.database import Database
from nightdesk_memory.schema import documents, events, model_calls, run_sources, runs, versions

ERASED = "A source of this result has been deleted, and what rested on it was erased."


@dataclass
class Entry:
    seq: int
    id: str
    status: Status
    created: datetime
    request: RunRequest
    progress: Progress

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "Entry":
        request, progress = RunRequest.model_validate(row.request), Progress.model_validate(row.state)
        return cls(row.seq, row.id, row.status, row.created.replace(tzinfo=UTC), request, progress)

    def show(self) -> Run:
        progress, sections = self.progress, self.progress.sections
        return Run(
            id=self.id,
            kind=self.request.kind,
            input=self.request.input,
            created=self.created,
            status=self.status,
            outcome=progress.outcome,
            answer=sections[0].answer if sections else None,
            text=render(self.request, progress),
            claims=[claim for section in sections for claim in section.claims],
            closest=[citation for section in sections for citation in section.closest],
            notices=progress.notices,
            error=progress.error,
            private=progress.private,
            searched={"documents": progress.documents, "pages": len(progress.pages)},
            usage=progress.usage,
        )


class Ledger:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.listeners: set[Callable[[str], None]] = set()  # told the id of a run that has a new event

    def create(self, key: str, request: RunRequest, progress: Progress, idempotency_key: str | None) -> str:
        body = request.model_dump(mode="json")
        with self.database.write() as connection:
            if idempotency_key:
                same = (runs.c.key == key) & (runs.c.idempotency_key == idempotency_key)
                if earlier := connection.execute(sa.select(runs.c.id, runs.c.request).where(same)).first():
                    if earlier.request != body:
                        raise Conflict("This Idempotency-Key was used for a different request.")
                    return str(earlier.id)
            run = secrets.token_hex(8)
            row = {"id": run, "key": key, "idempotency_key": idempotency_key, "status": "queued", "request": body}
            connection.execute(runs.insert(), row | {"state": progress.model_dump(mode="json")})
            connection.execute(events.insert(), {"run": run, "type": "queued", "message": "Queued"})
        return run

    def get(self, run: str) -> Entry:
        rows = self.database.rows(sa.select(runs).where(runs.c.id == run))
        if not rows:
            raise NotFound(f"There is no run {run}.")
        return Entry.of(rows[0])

    def newest(self, before: int | None, limit: int) -> list[Entry]:
        query = sa.select(runs).where(runs.c.seq < before if before else sa.true())
        return [Entry.of(row) for row in self.database.rows(query.order_by(runs.c.seq.desc()).limit(limit))]

    def unfinished(self) -> list[str]:
        return [row.id for row in self.database.rows(sa.select(runs.c.id).where(runs.c.status.not_in(ENDED)))]

    def events(self, run: str, after: int) -> list[Event]:
        query = sa.select(events).where(events.c.run == run, events.c.seq > after).order_by(events.c.seq)
        return [Event(**{**row._mapping, "time": row.time.replace(tzinfo=UTC)}) for row in self.database.rows(query)]

    def emit(self, run: str, kind: str, message: str) -> None:
        with self.database.write() as connection:
            connection.execute(events.insert(), {"run": run, "type": kind, "message": message})
        self._tell(run)

    def set_status(self, run: str, status: Status, progress: Progress | None = None) -> None:
        """A run that has ended stays as it ended."""
        with self.database.write() as connection:
            row = connection.execute(sa.select(runs).where(runs.c.id == run)).one()
            if row.status in ENDED or row.status == status:
                return
            ending = {"outcome": progress.outcome, "error": progress.error} if progress else {}
            connection.execute(runs.update().where(runs.c.id == run), {"status": status, "state": row.state | ending})
            message = (progress and progress.error) or status.capitalize()
            connection.execute(events.insert(), {"run": run, "type": status, "message": message})
        self._tell(run)

    def save(self, run: str, progress: Progress, trail: Trail) -> None:
        """Stores a step's result with its provenance, less anything from a source deleted while it ran."""
        with self.database.write() as connection:
            alive = set(connection.scalars(sa.select(versions.c.id).where(versions.c.id.in_(trail.versions_read))))
            known = set(connection.scalars(sa.select(run_sources.c.version).where(run_sources.c.run == run)))
            for version in alive - known:
                connection.execute(run_sources.insert(), {"run": run, "version": version})
            erased = {} if alive == trail.versions_read else {"prompt": None, "reply": None}
            for call in trail.model_calls:
                connection.execute(model_calls.insert(), asdict(call) | {"run": run} | erased)
            _store(connection, run, progress)

    def erase(self, connection: sa.Connection, document: str, delete: Callable[[], bool]) -> None:
        """Deletes a document, and its text from every run that read it."""
        readers = sa.select(run_sources.c.run).join(versions).where(versions.c.document == document)
        affected = connection.execute(sa.select(runs).where(runs.c.id.in_(readers))).all()
        connection.execute(model_calls.update().where(model_calls.c.run.in_(readers)), {"prompt": None, "reply": None})
        if not delete():
            raise NotFound(f"There is no document {document}.")
        for row in affected:
            _store(connection, row.id, Progress.model_validate(row.state))

    def _tell(self, run: str) -> None:
        for listener in list(self.listeners):
            listener(run)


def _store(connection: sa.Connection, run: str, progress: Progress) -> None:
    """Writes a run's state without whatever cites a document that no longer exists."""
    for section in progress.sections:
        cited = {c.document for c in [*section.closest, *(c for claim in section.claims for c in claim.citations)]}
        alive = set(connection.scalars(sa.select(documents.c.id).where(documents.c.id.in_(cited))))
        section.closest = [citation for citation in section.closest if citation.document in alive]
        kept = [claim for claim in section.claims if all(c.document in alive for c in claim.citations)]
        if len(kept) < len(section.claims):
            section.claims, section.answer = kept, None
            progress.notices = list(dict.fromkeys([*progress.notices, ERASED]))
    connection.execute(runs.update().where(runs.c.id == run), {"state": progress.model_dump(mode="json")})
