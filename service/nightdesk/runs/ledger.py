"""The stored record of runs: state, events, model calls, and the sources that each has read."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC
from typing import Any, Protocol

import sqlalchemy as sa

from nightdesk.access import audit
from nightdesk.access.callers import Caller
from nightdesk.agents.state import NeedsApproval
from nightdesk.errors import Conflict, NotFound, TooMany
from nightdesk.runs import approvals
from nightdesk.runs.entry import Entry
from nightdesk.runs.erasure import drop_dead_citations, drop_uncited_text
from nightdesk.runs.recording import StepRecord, erase_steps
from nightdesk.runs.records import ENDED, Event, Progress, RunRequest, Status, Unattended, Usage
from nightdesk_memory.database import Database
from nightdesk_memory.library import Library
from nightdesk_memory.schema import approvals as approval_rows
from nightdesk_memory.schema import events, now, run_files, run_sources, runs, steps, versions

UNFINISHED = runs.c.status.in_(["queued", "running", "waiting"])
RELEASED = 3  # for each worker
MOST_QUEUED = 1000  # for each key, beside its batches


class Overtaken(Exception):
    """Another worker, which took this one for dead, has stored the step first."""


class Leavings(Protocol):
    """What a step leaves beside its progress."""

    children: list[Progress]
    approval: NeedsApproval | None
    files: dict[str, bytes]


class Ledger:
    def __init__(self, database: Database, approval_hours: float) -> None:
        self.database, self.approval_hours = database, approval_hours
        self.listeners: set[Callable[[str], None]] = set()  # told the id of a run that has a new event

    def create(self, key: str, request: RunRequest, progress: Progress, idempotency_key: str | None) -> str:
        with self.database.write() as connection:
            if idempotency_key:
                same = (runs.c.key == key) & (runs.c.idempotency_key == idempotency_key)
                if earlier := connection.execute(sa.select(runs.c.id, runs.c.request).where(same)).first():
                    if earlier.request != request.model_dump(mode="json"):
                        raise Conflict("This Idempotency-Key was used for a different request.")
                    return str(earlier.id)
            queued = sa.select(sa.func.count()).where(
                runs.c.status == "queued", runs.c.key + "" == key, runs.c.batch.is_(None)
            )
            if (connection.scalar(queued) or 0) >= MOST_QUEUED:
                raise TooMany(f"This key has {MOST_QUEUED:,} runs in the queue. Wait for some to end, or send a batch.")
            return insert_run(connection, key, request, progress, idempotency_key=idempotency_key)

    def get(self, run: str, caller: Caller | None = None) -> Entry:
        """A caller finds only its own, unless it is an admin."""
        if found := self.where(runs.c.id == run, seen_by(caller) if caller else sa.true()):
            return found[0]
        raise NotFound(f"There is no run {run[:100]}.")

    def where(self, *conditions: sa.ColumnElement[bool], newest: int | None = None) -> list[Entry]:
        query = sa.select(runs).where(*conditions).order_by(runs.c.seq.desc() if newest else runs.c.seq).limit(newest)
        return [Entry.of(row) for row in self.database.rows(query)]

    def each(self, condition: sa.ColumnElement[bool]) -> Iterator[Entry]:
        """For more of them than should be in memory at once."""
        after, query = 0, sa.select(runs).where(condition).order_by(runs.c.seq).limit(500)
        while rows := self.database.rows(query.where(runs.c.seq > after)):
            yield from map(Entry.of, rows)
            after = rows[-1].seq

    def newest(
        self, caller: Caller, before: int | None, limit: int, *conditions: sa.ColumnElement[bool]
    ) -> list[Entry]:
        return self.where(seen_by(caller), *conditions, runs.c.seq < before if before else sa.true(), newest=limit)

    def children(self, run: str) -> list[Entry]:
        return self.where(runs.c.parent == run)

    def lineage(self, entry: Entry) -> list[Entry]:
        """The run, its parent, and so on up to the one that a caller started."""
        return [entry, *self.lineage(self.get(entry.parent))] if entry.parent else [entry]

    def awaited(self, run: str) -> list[approvals.Approval]:
        """What the run, or any of its descendants, waits for."""
        return [a for a in approvals.pending(self.database) if run in (one.id for one in self.lineage(self.get(a.run)))]

    def sources(self, run: str) -> set[int]:
        return {row.version for row in self.database.rows(sa.select(run_sources).where(run_sources.c.run == run))}

    def due(self, limit: int) -> list[Entry]:
        query = sa.select(runs).where(runs.c.due <= now()).order_by(runs.c.due, runs.c.seq).limit(limit)
        return [Entry.of(row) for row in self.database.rows(query)]

    def release_held(self, workers: int) -> None:
        """Only a few runs of batches are queued at a time, so that no other run stands behind thousands."""
        held = sa.select(runs.c.id).where(runs.c.held == sa.true(), runs.c.status == "queued").order_by(runs.c.seq)
        places = RELEASED * workers
        if waiting := [row.id for row in self.database.rows(held.limit(places))]:
            is_active = runs.c.status.in_(["queued", "running"]) & (runs.c.due.is_(None) | (runs.c.due <= now()))
            active = self.database.value(sa.select(sa.func.count()).where(runs.c.held == sa.false(), is_active))
            if active < places:
                with self.database.write() as connection:
                    chosen = runs.c.id.in_(waiting[: places - active]) & (runs.c.held == sa.true())
                    connection.execute(runs.update().where(chosen), {"held": False, "due": now()})

    def mark_queued(self, entries: Iterable[Entry]) -> None:
        with self.database.write() as connection:
            for entry in entries:
                connection.execute(runs.update().where(runs.c.id == entry.id, runs.c.leg == entry.leg), {"due": None})

    def in_flight(self) -> list[Entry]:
        return self.where(UNFINISHED, runs.c.due.is_(None), runs.c.held.is_not(True))

    def unfinished(self) -> dict[str, int]:
        counts = self.database.rows(sa.select(runs.c.status, sa.func.count()).where(UNFINISHED).group_by(runs.c.status))
        return {"queued": 0, "running": 0, "waiting": 0} | dict(counts)

    def events(self, run: str, after: int) -> list[Event]:
        query = sa.select(events).where(events.c.run == run, events.c.seq > after).order_by(events.c.seq)
        return [Event(**{**row._mapping, "time": row.time.replace(tzinfo=UTC)}) for row in self.database.rows(query)]

    def emit(self, lineage: Sequence[str], kind: str, message: str) -> None:
        with self.database.write() as connection:
            connection.execute(events.insert(), [{"run": run, "type": kind, "message": message} for run in lineage])
        for run in lineage:
            self.tell(run)

    def set_status(self, run: str, status: Status, progress: Progress | None = None) -> None:
        """A run that has ended stays as it ended. The last child to end makes its parent due."""
        with self.database.write() as connection:
            row = connection.execute(sa.select(runs).where(runs.c.id == run)).one()
            if row.status in ENDED or row.status == status:
                return
            ending = {"outcome": progress.outcome, "error": progress.error} if progress else {}
            connection.execute(runs.update().where(runs.c.id == run), {"status": status, "state": row.state | ending})
            message = (progress and progress.error) or status.capitalize()
            connection.execute(events.insert(), {"run": run, "type": status, "message": message})
            if row.parent and not connection.scalar(
                sa.select(runs.c.id).where(runs.c.parent == row.parent, UNFINISHED)
            ):
                connection.execute(runs.update().where(runs.c.id == row.parent, UNFINISHED), {"due": now()})
        self.tell(run)

    def note_feedback(self, run: str, correct: bool) -> None:
        with self.database.write() as connection:
            state = connection.scalar(sa.select(runs.c.state).where(runs.c.id == run))
            connection.execute(runs.update().where(runs.c.id == run), {"state": state | {"correct": correct}})

    def files(self, run: str, *names: str) -> dict[str, bytes]:
        query = sa.select(*run_files.c["name", "data"]).where(run_files.c.run == run)
        return dict(self.database.rows(query.where(run_files.c.name.in_(names)) if names else query))

    def save(self, entry: Entry, read: set[int], record: StepRecord, spent: Usage, left: Leavings) -> None:
        """Stores a step's result with its provenance, less anything from a source deleted while it ran.

        A step that starts children, or asks for approval, ends the run's leg.
        """
        run, progress, children = entry.id, entry.progress, left.children
        progress.files = list(dict.fromkeys([*progress.files, *left.files]))
        with self.database.write() as connection:
            is_next = (runs.c.id == run) & (runs.c.leg == entry.leg) & (runs.c.step == entry.step)
            if not connection.execute(runs.update().where(is_next), {"step": entry.step + 1}).rowcount:
                raise Overtaken
            alive = set(connection.scalars(sa.select(versions.c.id).where(versions.c.id.in_(read))))
            if erased := alive != read:
                drop_uncited_text(progress)
                record.erase()
            connection.execute(steps.insert(), record.row() | {"run": run, "number": entry.step})
            _store(connection, run, progress)
            _charge(connection, entry.parent, spent)
            started = [insert_run(connection, entry.key, entry.request, child, parent=run) for child in children]
            for reader in [run, *started]:
                _note_sources(connection, reader, alive)
            for name, data in left.files.items() if not erased else []:
                connection.execute(run_files.delete().where(run_files.c.run == run, run_files.c.name == name))
                connection.execute(run_files.insert(), {"run": run, "name": name, "data": data})
            if children:
                connection.execute(runs.update().where(runs.c.id == run), {"leg": entry.leg + 1, "due": None})
            if left.approval:
                expires = approvals.request(connection, run, entry.key, left.approval, self.approval_hours)
                waiting = {"leg": entry.leg + 1, "due": expires, "status": "waiting"}
                if connection.execute(runs.update().where(runs.c.id == run, UNFINISHED), waiting).rowcount:
                    connection.execute(
                        events.insert(), {"run": run, "type": "waiting", "message": "Waiting for approval"}
                    )
        entry.step += 1
        if left.approval:
            self.tell(run)

    def erase(self, library: Library, connection: sa.Connection, document: str) -> None:
        """Deletes a document, and its text from every run that read it."""
        readers = sa.select(run_sources.c.run).join(versions).where(versions.c.document == document)
        affected = connection.execute(sa.select(runs).where(runs.c.id.in_(readers))).all()
        erase_steps(connection, readers)
        connection.execute(run_files.delete().where(run_files.c.run.in_(readers)))
        undecided: dict[str, object] = {
            "action": "(erased)",
            "approved": sa.func.coalesce(approval_rows.c.approved, False),
        }
        undecided |= dict.fromkeys(["editable", "edit", "note"])
        connection.execute(approval_rows.update().where(approval_rows.c.run.in_(readers)).values(undecided))
        connection.execute(runs.update().where(runs.c.id.in_(readers), runs.c.status == "waiting"), {"due": now()})
        if not library.delete(connection, document):
            raise NotFound(f"There is no document {document}.")
        for row in affected:
            progress = Progress.model_validate(row.state)
            drop_uncited_text(progress)
            _store(connection, row.id, progress)

    def tell(self, run: str) -> None:
        for listener in list(self.listeners):
            listener(run)


def seen_by(caller: Caller) -> sa.ColumnElement[bool]:
    return caller.owns_rows(runs.c.key)


def new_run(key: str, request: RunRequest, progress: Progress) -> dict[str, Any]:
    row = {"id": secrets.token_hex(8), "key": key, "status": "queued", "due": now()}
    return row | {"request": request.model_dump(mode="json"), "state": progress.model_dump(mode="json")}


def insert_run(connection: sa.Connection, key: str, request: RunRequest, progress: Progress, **columns: object) -> str:
    connection.execute(runs.insert(), row := new_run(key, request, progress) | columns)
    connection.execute(events.insert(), {"run": row["id"], "type": "queued", "message": "Queued"})
    if not row.get("parent"):
        audit.append(connection, key, "run.started", request.kind, str(row["id"]), audit.digest(request.text))
    return str(row["id"])


def restart(connection: sa.Connection, entry: Entry, terms: Unattended, message: str, **columns: object) -> None:
    """Takes a run back to its start, unless it has been cancelled."""
    fresh = {"status": "queued", "leg": entry.leg + 1, "step": 0, "state": terms.start.model_dump(mode="json")}
    this = (runs.c.id == entry.id) & (runs.c.leg == entry.leg) & (runs.c.status != "cancelled")
    if connection.execute(
        runs.update().where(this), fresh | {"unattended": terms.model_dump(mode="json")} | columns
    ).rowcount:
        connection.execute(runs.delete().where(runs.c.parent == entry.id))
        for table in (run_files, steps):
            connection.execute(table.delete().where(table.c.run == entry.id))
        connection.execute(events.delete().where(events.c.run == entry.id, events.c.type.in_(ENDED)))
        connection.execute(events.insert(), {"run": entry.id, "type": "queued", "message": message})


def _store(connection: sa.Connection, run: str, progress: Progress) -> None:
    drop_dead_citations(connection, progress)
    connection.execute(runs.update().where(runs.c.id == run), {"state": progress.model_dump(mode="json")})


def _note_sources(connection: sa.Connection, run: str, read: set[int]) -> None:
    known = set(connection.scalars(sa.select(run_sources.c.version).where(run_sources.c.run == run)))
    if new := read - known:
        connection.execute(run_sources.insert(), [{"run": run, "version": version} for version in new])


def _charge(connection: sa.Connection, run: str | None, spent: Usage) -> None:
    """A run and all its descendants share one budget."""
    while run:
        row = connection.execute(sa.select(runs.c.parent, runs.c.state).where(runs.c.id == run)).one()
        usage = (Usage(**row.state["usage"]) + spent).model_dump()
        connection.execute(runs.update().where(runs.c.id == run), {"state": row.state | {"usage": usage}})
        run = row.parent
