"""Messages that wait to be sent. They name runs and hold no text, so a deleted document is never sent late."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from nightdesk.access import audit
from nightdesk.errors import InvalidInput, NotFound, Unreadable
from nightdesk.overnight import digest
from nightdesk.overnight.cron import next_time
from nightdesk.overnight.destinations import Destination, Message
from nightdesk.runs.approvals import pending
from nightdesk.runs.entry import Entry
from nightdesk.runs.export import markdown
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.patience import pause_after
from nightdesk.runs.records import ENDED
from nightdesk.sources.reach import Reach
from nightdesk_memory.schema import approvals, destinations, now, outbox, runs, schedules

LEASE = timedelta(minutes=2)  # for one try; after a crash in it, the message falls due again
MOST_ATTEMPTS = 300  # about three days


@dataclass
class Outbox:
    ledger: Ledger
    reach: Reach

    def __post_init__(self) -> None:
        self.database = self.ledger.database

    def put_destination(self, name: str, destination: Destination) -> None:
        try:
            destination.permit(self.reach)
        except Unreadable as error:
            raise InvalidInput(f"Nothing can be sent there: {error}.") from None
        slot = destination.digest and next_time(destination.digest, destination.timezone, now())
        row = {"place": destination.model_dump(mode="json"), "next_digest": slot}
        with self.database.write() as connection:
            if not connection.execute(destinations.update().where(destinations.c.name == name), row).rowcount:
                connection.execute(destinations.insert(), row | {"name": name, "digested": now()})

    def delete_destination(self, name: str) -> None:
        with self.database.write() as connection:
            if not connection.execute(destinations.delete().where(destinations.c.name == name)).rowcount:
                raise NotFound(f"There is no destination named {name[:100]!r}.")

    def destinations(self) -> dict[str, Destination]:
        return {row.name: Destination(**row.place) for row in self.database.rows(sa.select(destinations))}

    def waiting(self) -> list[Any]:
        return self.database.rows(sa.select(outbox).order_by(outbox.c.seq).limit(1000))

    def collect(self, moment: datetime) -> None:
        """Posts the messages for runs that have ended, and the digests that are due."""
        has_ended = (runs.c.settled.is_(None), runs.c.schedule.is_not(None), runs.c.status.in_(ENDED))
        for entry in self.ledger.where(*has_ended):
            with self.database.write() as connection:
                if connection.execute(
                    runs.update().where(runs.c.id == entry.id, *has_ended), {"settled": moment}
                ).rowcount:
                    notify = connection.scalar(sa.select(schedules.c.plan).where(schedules.c.id == entry.schedule))[
                        "notify"
                    ]
                    tells = {"always": True, "change": digest.has_news(entry), "failure": digest.has_failed(entry)}
                    if tells[notify["when"]] and entry.status != "cancelled":
                        _post(connection, notify["to"], [entry])
        self._announce_approvals()
        for row in self.database.rows(sa.select(destinations).where(destinations.c.next_digest <= moment)):
            entries = self.since(row.digested)
            taken = {"next_digest": next_time(row.place["digest"], row.place["timezone"], moment), "digested": moment}
            is_untaken = (destinations.c.name == row.name) & (destinations.c.next_digest == row.next_digest)
            with self.database.write() as connection:
                if connection.execute(destinations.update().where(is_untaken), taken).rowcount:
                    _post(connection, [row.name] * any(map(digest.has_news, entries)), entries)

    def _announce_approvals(self) -> None:
        for approval in pending(self.database, ~approvals.c.announced):
            root, is_new = self.ledger.lineage(self.ledger.get(approval.run))[-1], ~approvals.c.announced
            plan = self.database.value(sa.select(schedules.c.plan).where(schedules.c.id == root.schedule))
            names = [name for name, place in self.destinations().items() if place.approvals] + (
                plan["notify"]["to"] if plan else []
            )
            with self.database.write() as connection:
                if connection.execute(
                    approvals.update().where(approvals.c.id == approval.id, is_new), {"announced": True}
                ).rowcount:
                    _post(connection, names, [root], approval.id)

    def send_due(self, moment: datetime) -> None:
        query = sa.select(outbox, destinations.c.place).join(destinations).where(outbox.c.due <= moment)
        for row in self.database.rows(query.order_by(outbox.c.seq).limit(20)):
            this = outbox.c.seq == row.seq
            with self.database.write() as connection:
                lease = {"due": moment + LEASE, "attempts": row.attempts + 1}
                if not connection.execute(outbox.update().where(this, outbox.c.due == row.due), lease).rowcount:
                    continue
            try:
                entries = self.ledger.where(runs.c.id.in_(row.runs))
                message = _asking(row.id, row.approval, entries) if row.approval else self.message(entries, row.id)
                audit.write(self.database, "", "notify", row.destination, detail=audit.digest(message.text))
                Destination(**row.place).send(message, self.reach)
                ending: sa.Executable = outbox.delete().where(this)
            except Unreadable as error:
                due = moment + pause_after(row.attempts) if row.attempts < MOST_ATTEMPTS else None
                ending = outbox.update().where(this).values(due=due, error=str(error))
            with self.database.write() as connection:
                connection.execute(ending)

    def since(self, moment: datetime, *conditions: sa.ColumnElement[bool], newest: int | None = None) -> list[Entry]:
        """The scheduled runs that have ended since. As a union, so that years of older ones are not read."""
        own, scheduled = runs.alias(), runs.c.schedule.is_not(None)
        unsettled = sa.select(own.c.seq).where(own.c.settled.is_(None), own.c.schedule.is_not(None))
        recent = runs.c.seq.in_(sa.union_all(sa.select(own.c.seq).where(own.c.settled > moment), unsettled))
        return self.ledger.where(recent, scheduled, runs.c.status.in_(["done", "failed"]), *conditions, newest=newest)

    def message(self, entries: list[Entry], name: str = "") -> Message:
        names = {row.id: row.plan["name"] for row in self.database.rows(sa.select(schedules).order_by(schedules.c.seq))}
        parts = list(digest.blocks(entries, names))
        told = [_summary(entry) for entry in entries if digest.has_news(entry) or len(entries) == 1]
        return Message(name, digest.title(entries, names), digest.plain(parts), markdown.write(parts), told)


def _summary(entry: Entry) -> dict[str, Any]:
    own = {name: getattr(entry, name) for name in ("id", "schedule", "slot", "status", "answer")}
    summary: dict[str, Any] = to_jsonable_python(
        own | entry.progress.model_dump(include={"outcome", "error", "changes"})
    )
    return summary


def _asking(name: str, approval: str, entries: list[Entry]) -> Message:
    """Without the action itself, which may hold private text that has not been approved for sending."""
    text = f"A run waits for a person. See it under Morning, or with `nightdesk approvals`. Its approval is {approval}."
    told = [{"id": entry.id, "status": "waiting", "approval": approval} for entry in entries]
    return Message(name, "Approval needed", text, f"# Approval needed\n\n{text}", told)


def _post(connection: sa.Connection, names: list[str], entries: list[Entry], approval: str | None = None) -> None:
    for name in connection.scalars(sa.select(destinations.c.name).where(destinations.c.name.in_(names))).all():
        row = {"id": f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}", "destination": name, "due": now()}
        connection.execute(outbox.insert(), row | {"approval": approval, "runs": [entry.id for entry in entries]})
