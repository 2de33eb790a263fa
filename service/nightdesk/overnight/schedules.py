"""Schedules. Taking a slot and storing its run are one transaction, so each occurrence has exactly one."""

import secrets
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from nightdesk.access.callers import Caller
from nightdesk.access.keys import Keys
from nightdesk.errors import Forbidden, InvalidInput, NightdeskError, NotFound
from nightdesk.overnight.cron import Cron, Zone, local, next_time, times
from nightdesk.runs.ledger import UNFINISHED, insert_run
from nightdesk.runs.opening import Opener
from nightdesk.runs.patience import PATIENCE
from nightdesk.runs.records import Progress, RunRequest, Unattended
from nightdesk_memory.schema import destinations, now, runs, schedules


class Notify(BaseModel):
    model_config = ConfigDict(extra="forbid")

    to: list[str] = Field(default=[], max_length=100, description="Names of destinations.")
    when: Literal["change", "failure", "always"] = Field(default="change", description="`change` includes failures.")


class Plan(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"name": "Prices", "cron": "30 2 * * *", "run": {"kind": "report", "input": "Acme's prices"}}]
        },
    )

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")
    cron: Cron
    timezone: Zone = "UTC"
    run: RunRequest
    notify: Annotated[Notify, BeforeValidator(lambda to: {"to": to} if isinstance(to, list) else to or {})] = Notify()
    finish_by: time | None = Field(None, description="A time of day in the zone. The run delivers what it has by then.")
    paused: bool = False
    standing_approval: int | None = Field(
        None, ge=0, le=10**9, description="A version of the run's skill, whose risky actions need not wait."
    )


class Schedule(Plan):
    id: str
    next_runs: list[datetime]


@dataclass
class Schedules:
    opener: Opener
    keys: Keys

    def __post_init__(self) -> None:
        self.ledger = self.opener.ledger

    def add(self, caller: Caller, plan: Plan) -> Schedule:
        self._check(caller, plan)
        row = _row(plan) | {
            "id": secrets.token_hex(8),
            "key": caller.id,
            "approved_skill": self._approved(caller, plan),
        }
        with self.ledger.database.write() as connection:
            connection.execute(schedules.insert(), row)
        return self.get(caller, str(row["id"]))

    def edit(self, caller: Caller, schedule: str, changed: dict[str, Any]) -> Schedule:
        """What fell due while it was paused is not caught up."""
        old = Plan(**(stored := self._stored(caller, schedule)).plan)
        plan = Plan(**old.model_dump(exclude={"standing_approval"} if "run" in changed else None) | changed)
        row = _row(plan)
        if not changed.keys().isdisjoint(["run", "notify", "standing_approval"]):
            self._check(self.keys.get(stored.key), plan)
        if not changed.keys().isdisjoint(["run", "standing_approval"]):
            row["approved_skill"] = self._approved(self.keys.get(stored.key), plan)
        if (plan.cron, plan.timezone, plan.paused) == (old.cron, old.timezone, old.paused):
            del row["next_slot"]
        with self.ledger.database.write() as connection:
            connection.execute(schedules.update().where(schedules.c.id == schedule), row)
        return self.get(caller, schedule)

    def delete(self, caller: Caller, schedule: str) -> None:
        with self.ledger.database.write() as connection:
            connection.execute(schedules.delete().where(schedules.c.id == self._stored(caller, schedule).id))

    def get(self, caller: Caller, schedule: str) -> Schedule:
        return _shown(self._stored(caller, schedule))

    def all(self, caller: Caller) -> list[Schedule]:
        return list(
            map(
                _shown,
                self.ledger.database.rows(
                    sa.select(schedules).where(caller.owns_rows(schedules.c.key)).order_by(schedules.c.seq)
                ),
            )
        )

    def fire_due(self, moment: datetime) -> None:
        """However many occurrences were missed, in downtime or behind a run that went on, one run makes up for them."""
        is_busy = sa.exists().where(runs.c.schedule == schedules.c.id, UNFINISHED)
        for row in self.ledger.database.rows(sa.select(schedules).where(schedules.c.next_slot <= moment, ~is_busy)):
            plan = Plan(**row.plan)
            following, progress = next_time(plan.cron, plan.timezone, moment), self._opened(row)
            finish_by = next_time(f"{plan.finish_by:%M %H} * * *", plan.timezone, moment) if plan.finish_by else None
            retry_until = min(moment + PATIENCE, following, finish_by or following)
            terms = Unattended(start=progress, finish_by=finish_by, retry_until=retry_until).model_dump(mode="json")
            with self.ledger.database.write() as connection:
                taking = schedules.update().where(schedules.c.id == row.id, schedules.c.next_slot == row.next_slot)
                if connection.execute(taking.where(~is_busy), {"next_slot": following}).rowcount:
                    columns = {"schedule": row.id, "slot": row.next_slot, "unattended": terms}
                    insert_run(connection, row.key, plan.run, progress, **columns)

    def run_now(self, caller: Caller, schedule: str) -> str:
        """A run that is under way is not doubled, and one that waits for its next try goes on at once."""
        row = self._stored(caller, schedule)
        request = Plan(**row.plan).run
        progress, is_under_way = self._opened(row), (runs.c.schedule == schedule) & UNFINISHED
        with self.ledger.database.write() as connection:
            waits = (runs.c.status == "queued") & (runs.c.due > now())
            connection.execute(runs.update().where(is_under_way, waits), {"due": now()})
            under_way: str | None = connection.scalar(sa.select(runs.c.id).where(is_under_way))
            return under_way or insert_run(connection, row.key, request, progress, schedule=schedule, slot=now())

    def _opened(self, row: Any) -> Progress:
        """A skill or collection that has gone fails this night's run, and not the schedule."""
        request, caller = Plan(**row.plan).run, self.keys.get(row.key)
        try:
            progress = self.opener.open(caller, request)
            if (
                row.approved_skill
                and row.approved_skill == self.opener.skills.seen_by(caller).get(request.name or "").digest
            ):
                progress.approved_skill = row.approved_skill
            return progress
        except NightdeskError as error:
            return Progress(
                plan=request.kind, collections=[], web=False, documents=0, outcome="error", error=str(error)
            )

    def _check(self, caller: Caller, plan: Plan) -> None:
        self.opener.open(caller, plan.run)
        known = {row.name for row in self.ledger.database.rows(sa.select(destinations.c.name))}
        if unknown := set(plan.notify.to) - known:
            raise NotFound(f"There is no destination named {min(unknown)[:100]!r}. An admin can define it.")

    def _approved(self, caller: Caller, plan: Plan) -> str | None:
        """By its digest, since a deleted skill's numbers are given out again."""
        if plan.standing_approval is None:
            return None
        if plan.run.kind != "skill":
            raise InvalidInput(
                "A standing approval is for one version of a skill, so the run must be of the kind `skill`."
            )
        if caller.oversight(plan.run.approval) == "always":
            raise Forbidden("With the approval `always`, every action waits for a person.")
        return self.opener.skills.seen_by(caller).get(plan.run.name or "", plan.standing_approval).digest

    def _stored(self, caller: Caller, schedule: str) -> Any:
        for row in self.ledger.database.rows(
            sa.select(schedules).where(schedules.c.id == schedule, caller.owns_rows(schedules.c.key))
        ):
            return row
        raise NotFound(f"There is no schedule {schedule[:100]}.")


def _row(plan: Plan) -> dict[str, Any]:
    slot = None if plan.paused else next_time(plan.cron, plan.timezone, now())
    return {"plan": plan.model_dump(mode="json"), "next_slot": slot}


def _shown(row: Any) -> Schedule:
    cron, timezone = row.plan["cron"], row.plan["timezone"]
    coming = islice(times(cron, timezone, now()), 5 if row.next_slot else 0)
    return Schedule(**row.plan, id=row.id, next_runs=[local(moment, timezone) for moment in coming])
