"""A run as a tree: its steps, their calls, and its children."""

from typing import Literal

from pydantic import BaseModel, Field

from nightdesk.access.callers import Moment
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.recording import steps_of
from nightdesk.trail import CallKind


class Node(BaseModel):
    kind: Literal["run", "step"] | CallKind
    name: str
    started: Moment
    seconds: float
    input: str | None = Field(default=None, description="A prompt, a tool's input, a query or an address.")
    output: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    children: list[Node] = []


def transcript(entry: Entry, ledger: Ledger) -> Node:
    steps = [
        Node(
            kind="step",
            **step.model_dump(exclude={"calls", "recording"}),
            children=[Node(**dict(c)) for c in step.calls],
        )
        for step in steps_of(ledger.database, entry.id)
    ]
    for child in ledger.children(entry.id):
        started_it = [step for step in steps if step.started <= child.created][-1:]
        (started_it[0].children if started_it else steps).append(transcript(child, ledger))
    usage = entry.progress.usage.model_dump(exclude={"model_calls"})
    name = f"{entry.progress.plan} {entry.id}"
    return Node(
        kind="run", name=name, started=entry.created, input=entry.title, output=entry.answer, children=steps, **usage
    )
