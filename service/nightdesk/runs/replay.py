"""Runs a finished run's code again, on what the model, the web, the indexes and the terminal told it then."""

import math
import time
from dataclasses import replace

from pydantic import Field

from nightdesk.errors import Conflict
from nightdesk.models.ollama_api import Traits
from nightdesk.runs.entry import Entry
from nightdesk.runs.plans import STAGES
from nightdesk.runs.recording import steps_of
from nightdesk.runs.records import Progress, Run, Usage
from nightdesk.runs.steps import Steps
from nightdesk.tape import NotOnTape, Player
from nightdesk.trail import Trail

COMPARED = ("outcome", "answer", "text", "claims", "crosscheck", "output", "steps", "turns")


class Replay(Run):
    identical: bool
    differences: list[str] = Field(description="Where the replay, or that of a child, parted from the record.")


def replay(entry: Entry, steps: Steps) -> Replay:
    """Stores nothing, and sends nothing."""
    if entry.status not in ("done", "failed"):
        raise Conflict("Only a run that has come to its end can be replayed.")
    differences, started = list[str](), time.monotonic()
    again = _replayed(entry, steps, differences)
    again.progress.usage = Usage(seconds=round(time.monotonic() - started, 3))
    return Replay(**dict(again.show()), identical=not differences, differences=differences)


def _replayed(entry: Entry, steps: Steps, differences: list[str]) -> Entry:
    records = steps_of(steps.ledger.database, entry.id)
    recordings = [record.recording for record in records if record.recording]
    if not records or len(recordings) < len(records):
        raise Conflict(
            "The run cannot be replayed: "
            + ("a source that it read has been deleted." if records else "it took no step.")
        )
    for child in steps.ledger.children(entry.id):
        _replayed(child, steps, differences)
    again, caller = replace(entry, progress=Progress.model_validate(recordings[0].start)), steps.keys.get(entry.key)
    for record, recording in zip(records, recordings, strict=True):
        if recording.changes is not None:
            again.progress = Progress.model_validate(again.progress.model_dump() | recording.changes)
            continue
        progress, (model, *traits) = again.progress, recording.model
        trail = Trail(
            math.inf,
            recording.calls_left,
            private=progress.private,
            notices=progress.notices,
            tape=Player(recording.reel),
        )
        job = steps.job(again, caller, trail)
        job.tools.gateway = replace(job.tools.gateway, model=model, traits=Traits._make(traits))
        try:
            job.perform(STAGES[record.name])
        except NotOnTape as unknown:
            differences.append(f"In {record.name}, run {entry.id} now needs a {unknown} that is not on record.")
            break
    again.progress.conclude()
    again.progress.sent, again.progress.files = entry.progress.sent, entry.progress.files
    was, now = entry.show(), again.show()
    differences += [
        f"Run {entry.id} now has another {name}." for name in COMPARED if getattr(was, name) != getattr(now, name)
    ]
    return again
