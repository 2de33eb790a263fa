"""Schedules. Taking a slot and storing its run are one transaction, so each occurrence has exactly one."""

import secrets
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from nightdesk.errors import NightdeskError, NotFound
from nightdesk.overnight.cron import Cron, Zone, local, next_time, times
from nightdesk.runs.ledger import UNFINISHED, Ledger, insert_run
from nightdesk.runs.opening import Opener
from nightdesk.runs.patience import PATIENCE
from nightdesk.runs.records import Progress, RunRequest, Unattended
from nightdesk_memory.schema import destinations, now, runs, schedules


class Notify(BaseModel):
    model_config = ConfigDict(extra="forbid")

    to: list[str] = Field(default=[], max_length=100, description="Names of destinations.")
    when: Literal["change", "failure", "always"] = Field(default="change", description="`change` includes failures.")


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")
    cron: Cron
    timezone: Zone = "UTC"
    run: RunRequest
    notify: Annotated[Notify, BeforeValidator(lambda to: {"to": to} if isinstance(to, list) else to or {})] = Notify()
    finish_by: time | None = Field(None, description="A time of day in the zone. The run delivers what it has by then.")
    paused: bool = False


class Schedule(Plan):
    id: str
    next_runs: list[datetime]


@dataclass
class Schedules:
    ledger: Ledger
    opener: Opener

    def add(self, key: str, plan: Plan) -> Schedule:
        row = self._row(plan) | {"id": secrets.token_hex(8), "key": key}
        with self.ledger.database.write() as connection:
            connection.execute(schedules.insert(), row)
        return self.get(row["id"])

    def edit(self, schedule: str, changed: dict[str, Any]) -> Schedule:
        """What fell due while it was paused is not caught up."""
        old = Plan(**self._stored(schedule).plan)
        plan = Plan(**old.model_dump() | changed)
        row = self._row(plan, is_checked=not changed.keys().isdisjoint(["run", "notify"]))
        if (plan.cron, plan.timezone, plan.paused) == (old.cron, old.timezone, old.paused):
            del row["next_slot"]
        with self.ledger.database.write() as connection:
            connection.execute(schedules.update().where(schedules.c.id == schedule), row)
        return self.get(schedule)

    def delete(self, schedule: str) -> None:
        with self.ledger.database.write() as connection:
            connection.execute(schedules.delete().where(schedules.c.id == self._stored(schedule).id))

    def get(self, schedule: str) -> Schedule:
        return _shown(self._stored(schedule))

    def all(self) -> list[Schedule]:
        return list(map(_shown, self.ledger.database.rows(sa.select(schedules).order_by(schedules.c.seq))))

    def fire_due(self, moment: datetime) -> None:
        """However many occurrences were missed, in downtime or behind a run that went on, one run makes up for them."""
        is_busy = sa.exists().where(runs.c.schedule == schedules.c.id, UNFINISHED)
        for row in self.ledger.database.rows(sa.select(schedules).where(schedules.c.next_slot <= moment, ~is_busy)):
            plan = Plan(**row.plan)
            following, progress = next_time(plan.cron, plan.timezone, moment), self._opened(plan.run)
            finish_by = next_time(f"{plan.finish_by:%M %H} * * *", plan.timezone, moment) if plan.finish_by else None
            retry_until = min(moment + PATIENCE, following, finish_by or following)
            terms = Unattended(start=progress, finish_by=finish_by, retry_until=retry_until).model_dump(mode="json")
            with self.ledger.database.write() as connection:
                taking = schedules.update().where(schedules.c.id == row.id, schedules.c.next_slot == row.next_slot)
                if connection.execute(taking.where(~is_busy), {"next_slot": following}).rowcount:
                    columns = {"schedule": row.id, "slot": row.next_slot, "unattended": terms}
                    insert_run(connection, row.key, plan.run, progress, **columns)

    def run_now(self, schedule: str) -> str:
        """A run that is under way is not doubled, and one that waits for its next try goes on at once."""
        row = self._stored(schedule)
        request = Plan(**row.plan).run
        progress, is_under_way = self._opened(request), (runs.c.schedule == schedule) & UNFINISHED
        with self.ledger.database.write() as connection:
            waits = (runs.c.status == "queued") & (runs.c.due > now())
            connection.execute(runs.update().where(is_under_way, waits), {"due": now()})
            under_way: str | None = connection.scalar(sa.select(runs.c.id).where(is_under_way))
            return under_way or insert_run(connection, row.key, request, progress, schedule=schedule, slot=now())

    def _opened(self, request: RunRequest) -> Progress:
        """A skill or collection that has gone fails this night's run, and not the schedule."""
        try:
            return self.opener.open(request)
        except NightdeskError as error:
            return Progress(
                plan=request.kind, collections=[], web=False, documents=0, outcome="error", error=str(error)
            )

    def _row(self, plan: Plan, is_checked: bool = True) -> dict[str, Any]:
        if is_checked:
            self.opener.open(plan.run)
            known = {row.name for row in self.ledger.database.rows(sa.select(destinations.c.name))}
            if unknown := set(plan.notify.to) - known:
                raise NotFound(f"There is no destination named {min(unknown)[:100]!r}. An admin can define it.")
        slot = None if plan.paused else next_time(plan.cron, plan.timezone, now())
        return {"plan": plan.model_dump(mode="json"), "next_slot": slot}

    def _stored(self, schedule: str) -> Any:
        for row in self.ledger.database.rows(sa.select(schedules).where(schedules.c.id == schedule)):
            return row
        raise NotFound(f"There is no schedule {schedule[:100]}.")


def _shown(row: Any) -> Schedule:
    cron, timezone = row.plan["cron"], row.plan["timezone"]
    coming = islice(times(cron, timezone, now()), 5 if row.next_slot else 0)
    return Schedule(**row.plan, id=row.id, next_runs=[local(moment, timezone) for moment in coming])
