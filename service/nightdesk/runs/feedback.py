"""The owner's yes or no on a run."""

from pydantic import BaseModel, ConfigDict

from nightdesk.agents.lifting import inputs_in
from nightdesk.agents.skillbook import Skillbook
from nightdesk.errors import Conflict, InvalidInput
from nightdesk.recall import approaches, facts, lessons
from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import ENDED, Input
from nightdesk_memory.library import UNINDEXED
from nightdesk_memory.memories import Memory
from nightdesk_memory.schema import memories


class Feedback(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"correct": False, "correction": "12 years"}]}
    )

    correct: bool
    correction: Input | None = None


def take_feedback(entry: Entry, feedback: Feedback, key: str, tools: Tools, ledger: Ledger, skills: Skillbook) -> None:
    if entry.status not in ENDED:
        raise Conflict("The run has not ended yet.")
    if feedback.correct and feedback.correction:
        raise InvalidInput("A correction goes with `correct: false`.")
    store, progress = tools.memories, entry.progress
    drawn_on = [memory for recalled in progress.recalled if (memory := store.get(recalled.id))]
    origins = [
        entry.id,
        *(memory.run for memory in drawn_on if memory.id == progress.reused and memory.kind != "approach"),
    ]
    taught = store.where(memories.c.run.in_(origins), memories.c.status == "active", memories.c.kind != "lesson")
    ledger.note_feedback(entry.id, feedback.correct)
    if feedback.correct:
        for memory in taught:
            store.count_use(memory)
        return
    for memory in taught:
        store.update(memory, status="retired", failures=memories.c.failures + 1)
    for memory in drawn_on:
        if memory.kind == "approach":
            approaches.demote(memory, store)
        elif memory.kind == "lesson" and "correction" in memory.data:
            store.update(memory, status="retired")
    if progress.plan == "task":  # the skill that it used, or that it left behind
        for stored in skills.nearest(entry.asked.text, 0.2):
            if (
                stored.skill.code
                and stored.version
                and (stored.skill.name == progress.reused or inputs_in(entry.asked.text, stored.skill) is not None)
            ):
                skills.mark_failing(stored, "Its result was marked wrong.")
    if entry.asked.kind == "ask":
        _teach(entry, feedback.correction, key, tools)
    elif feedback.correction:
        facts.tell(feedback.correction, "facts", key, tools)


def _teach(entry: Entry, correction: str | None, key: str, tools: Tools) -> None:
    """The lesson rests on the sources that misled, and goes when they are deleted."""
    citations = entry.progress.citations
    sources = tools.library.current(filter(None, (tools.library.version_id(c.document, c.version) for c in citations)))
    collections = sorted({document.collection for document in sources.values()} - set(UNINDEXED))
    data = {"answer": entry.answer, "quotes": [citation.quote for citation in citations]}
    question = entry.progress.question or entry.asked.text
    lessons.teach(
        Memory.of("lesson", question, key, run=entry.id, collections=collections, data=data),
        correction,
        set(sources),
        tools,
    )
