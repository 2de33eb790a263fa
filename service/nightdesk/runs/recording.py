"""What is kept of each step: its calls, for the transcript, and all that a replay needs."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, JsonValue

from nightdesk.tape import Reel
from nightdesk.trail import Call
from nightdesk_memory.database import Database
from nightdesk_memory.schema import steps


class Recording(BaseModel):
    start: dict[str, JsonValue] | None = None  # in a run's first step: its progress before
    model: tuple[str | None, bool, int] = (None, False, 0)  # its name and traits
    calls_left: int = 0
    reel: Reel = {}
    changes: dict[str, JsonValue] | None = None  # of a step that a replay takes as given: the fields that it set


class StepRecord(BaseModel):
    name: str
    started: datetime
    seconds: float
    calls: list[Call]
    recording: Recording | None

    def erase(self) -> None:
        self.recording = None
        for call in self.calls:
            call.input = call.output = None

    def row(self) -> dict[str, Any]:
        return self.model_dump(mode="json") | {"started": self.started}


def steps_of(database: Database, run: str) -> list[StepRecord]:
    rows = database.rows(sa.select(steps).where(steps.c.run == run).order_by(steps.c.number))
    return [StepRecord(**row._mapping) for row in rows]


def erase_steps(connection: sa.Connection, runs: sa.Select[Any]) -> None:
    for row in connection.execute(sa.select(steps).where(steps.c.run.in_(runs), steps.c.recording.is_not(None))).all():
        (record := StepRecord(**row._mapping)).erase()
        connection.execute(steps.update().where(steps.c.run == row.run, steps.c.number == row.number), record.row())
