"""Where a whole run waits for a person, and what their decision does to it."""

from nightdesk.agents.context import URL
from nightdesk.agents.state import NeedsApproval, TaskState
from nightdesk.runs import approvals
from nightdesk.runs.entry import Entry
from nightdesk.runs.job import Job


def must_ask_to_browse(entry: Entry) -> bool:
    progress = entry.progress
    may_browse = progress.web or (entry.asked.kind == "report" and URL.search(entry.asked.text))
    return bool(
        progress.approval == "always" and may_browse and not (entry.parent or progress.stage or progress.task.approved)
    )


def ask_to_browse(job: Job) -> None:
    raise NeedsApproval(f"Search the web, and read pages, for:\n{job.request.text}")


def must_be_signed_off(entry: Entry) -> bool:
    progress = entry.progress
    return progress.needs_signing_off and not entry.parent and not progress.is_signed_off and progress.has_a_result


def ask_to_sign_off(job: Job) -> None:
    raise NeedsApproval(f"Sign off this result:\n{job.entry.show().text}", kind="result")


def take_decision(job: Job) -> None:
    decided, progress = approvals.latest(job.ledger.database, job.entry.id), job.progress
    job.repeats = True
    if decided.approved is None:
        job.trail.audit("approval.expired", decided.id, decided.action)
    if decided.approved and decided.kind == "result":
        progress.is_signed_off = True
    elif decided.approved:
        progress.task.approved[decided.action] = decided.edit
    elif decided.kind == "result":
        _drop_the_result(job)
        if decided.note:
            _start_again(job, decided.note)
            return
    if not decided.approved:
        refusal = f"The {decided.kind} was refused. {decided.note or ''}".strip()
        progress.outcome, progress.error = (
            "denied",
            "Nobody approved it in time." if decided.approved is None else refusal,
        )


def _drop_the_result(job: Job) -> None:
    progress = job.progress
    progress.sections, progress.crosscheck, progress.output, progress.changes = [], [], None, []
    progress.task.has_result, progress.task.code = False, ""


def _start_again(job: Job, note: str) -> None:
    """The person has read private text, perhaps, so their note goes to no search engine."""
    progress, request = job.progress, job.request
    if progress.team:
        progress.team = progress.team.afresh(note)
    elif request.kind in ("ask", "report", "task"):
        text = f"{request.text}\n{note}" if request.kind != "ask" else f"{request.text} {note}"
        progress.request, job.trail.private = request.model_copy(update={"input": text, "memory": False}), True
    progress.task, progress.stage, progress.outcome, progress.reused = (
        TaskState(guide=progress.task.guide),
        0,
        None,
        None,
    )
    progress.question, progress.subject, progress.written, progress.is_compared = "", "", 0, False
