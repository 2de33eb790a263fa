"""A task, and a skill that is called by name."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nightdesk.agents import reuse
from nightdesk.agents.context import URL, Context
from nightdesk.agents.loop import take_step
from nightdesk.agents.repair import repair
from nightdesk.agents.state import Delegates, NeedsApproval, Step, TaskState
from nightdesk.research.browse import browse
from nightdesk.runs.job import Job
from nightdesk.runs.opening import become, document_to_check
from nightdesk.runs.records import Usage

DEEPEST = 3  # levels of subordinates
SUPERIORS_SHARE = 0.15  # of the time budget is kept back at each level, so that a stuck subordinate blocks nobody
CALLS_KEPT_BACK = 3


def work(job: Job) -> None:
    with _working(job) as context:
        try:
            job.repeats = take_step(context)
        except reuse.StartsARun as skill:
            become(job.progress, job.request, skill.stored.skill, skill.inputs)
            job.progress.reused, job.repeats = skill.stored.skill.name, True
            if job.progress.plan == "check":
                job.progress.checked = document_to_check(job.request.text, job.caller, job.tools.library)


def call_skill(job: Job) -> None:
    request = job.request
    with _working(job) as context, job.trail.calling("tool", "skill", f"{request.name} {request.text}") as call:
        (stored,) = reuse.as_they_were(context, lambda: [job.workshop.skills.get(request.name or "")])
        context.has_standing_approval = job.progress.approved_skill == stored.digest
        inputs = stored.skill.checked(request.inputs)
        error = reuse.call(context, stored, inputs).error
        context.state.steps.append(Step(tool="skill", input=stored.skill.name, result=error or "", ok=not error))
        call.output = error or json.dumps(context.output, ensure_ascii=False)[:2000]
        if error:
            job.progress.outcome, job.progress.error = "error", f"The skill {stored.skill.name} failed: {error}"


def repair_skill(job: Job) -> None:
    with _working(job) as context:
        if (stored := job.workshop.skills.get(job.request.name or "")).problem:
            repair(context, stored, stored.skill.checked(job.request.inputs))


def conclude(job: Job) -> None:
    progress, steps = job.progress, job.progress.task.steps
    if not progress.task.has_result and not progress.ran_out:
        last = steps[-1] if steps else None
        if last and last.tool in ("python", "terminal", "read", "mcp") and not last.ok:
            progress.outcome, progress.error = "error", f"The task could not be done. {last.result}"
        elif problem := "`" in _text(job) and job.workshop.terminal_problem(job.trail):
            progress.outcome, progress.error = "error", f"There is no terminal: {problem}"


def context_of(job: Job) -> Context:
    progress, request = job.progress, job.request
    depth = len(job.ledger.lineage(job.entry)) - 1
    return Context(
        text=_text(job),
        state=progress.task,
        trail=job.trail,
        tools=job.tools,
        workshop=job.workshop,
        key=job.caller.owner,
        collections=progress.collections,
        web=progress.web,
        memory=request.memory,
        learns=job.learns,
        oversight=progress.approval,
        has_standing_approval=bool(progress.approved_skill),
        may_delegate=depth < DEEPEST,
        is_a_look_up=progress.is_a_look_up,
        corpus=lambda: job.corpus(progress.collections),
        browse=lambda texts: _browse(job, texts),
        subordinates=lambda: _results_of_subordinates(job),
        sections=progress.sections,
        output=progress.output,
        skill_used=progress.reused,
    )


@contextmanager
def _working(job: Job) -> Iterator[Context]:
    """Turns a step's reasons to wait into the run's."""
    progress, context = job.progress, context_of(job)
    if depth := len(job.ledger.lineage(job.entry)) - 1:
        job.keep_back(SUPERIORS_SHARE * depth)
        job.trail.model_calls_left -= CALLS_KEPT_BACK
    evidence = len(progress.sections)
    try:
        yield context
    except NeedsApproval:
        del progress.sections[evidence:]  # the step starts afresh once it is approved
        raise
    except Delegates as parts:
        fresh: dict[str, Any] = {"plan": "task", "stage": 0, "usage": Usage(), "sections": []}
        fresh |= {"task": TaskState(withheld=progress.task.withheld)}
        fresh |= {"sent": [], "notices": [], "private": job.trail.private, "is_a_look_up": parts.are_look_ups}
        job.children, job.repeats = (
            [progress.model_copy(update=fresh | {"question": part}) for part in parts.subtasks],
            True,
        )
    finally:
        progress.output, progress.reused = context.output, context.skill_used or progress.reused
        job.files |= context.files


def _text(job: Job) -> str:
    return job.progress.question or job.request.text


def _browse(job: Job, texts: Sequence[str]) -> None:
    for text in texts:
        if URL.fullmatch(text) and not job.trail.private:
            with job.visit() as visit:
                visit.read([text])
        elif job.may_browse and not URL.search(_text(job)):
            with job.visit() as visit:
                browse(text, visit)


def _results_of_subordinates(job: Job) -> dict[str, str | None]:
    results = {}
    for child in job.subordinates():
        job.absorb(child)
        job.progress.sections += child.progress.sections
        job.files |= job.ledger.files(child.id)
        output = child.progress.output
        results[child.progress.question] = output if isinstance(output, str) or output is None else json.dumps(output)
    return results
