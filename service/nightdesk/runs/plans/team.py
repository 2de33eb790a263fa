"""A team's run: a turn a step, with a child run for whatever must be looked up or calculated."""

from itertools import zip_longest

from nightdesk.agents.data import spelt
from nightdesk.agents.state import TaskState
from nightdesk.errors import OutOfBudget
from nightdesk.models.gateway import RESERVE
from nightdesk.research.claims import Claim, Section
from nightdesk.research.values import numbers
from nightdesk.runs.job import Job
from nightdesk.runs.records import Progress
from nightdesk.teams.errands import Errand
from nightdesk.teams.state import Ending, TeamState, Work
from nightdesk.teams.turns import best_so_far, take_turn
from nightdesk.teams.writing import Writer

MOST_FINDINGS, LONG_NOTE = 60, 140


def work(job: Job) -> None:
    state = job.progress.team
    assert state is not None
    writer = Writer(state, job.tools, job.workshop.python, job.trail)
    if state.errand:
        state.findings[state.errand], state.errand = _findings(job, state.errand), None
    try:
        if not (spent := _spent(job)):
            job.trail.emit("turn", f"Turn {len(state.turns) + 1}")
            if errand := take_turn(state, writer):
                job.children = [_child(job, errand)]
    except OutOfBudget:
        spent = "time"
    if spent:
        state.finish_task(best_so_far(state, writer), spent)
    if spent or state.is_over:
        _conclude(job, state)
    else:
        job.repeats = True


def _spent(job: Job) -> Ending | None:
    usage, budget = job.progress.usage, job.request.budget
    if job.trail.tape("clock", None, lambda: job.trail.seconds_left <= RESERVE):
        return "time"
    if budget.tokens and usage.tokens >= budget.tokens:
        return "tokens"
    return "model_calls" if 0 < job.request.model_calls <= usage.model_calls else None


def _child(job: Job, errand: Errand) -> Progress:
    progress, is_report = job.progress, errand.kind == "report"
    collections, web = progress.collections * ("documents" in errand.tools), progress.web and "web" in errand.tools
    budget = job.request.budget.model_copy(update={"model_calls": 0} if is_report else {})
    asked = {"kind": errand.kind, "input": errand.text, "name": None, "agent": None, "web": web, "budget": budget}
    return Progress(
        plan=errand.kind,
        request=job.request.model_copy(update=asked),
        collections=collections,
        web=web,
        documents=progress.documents * bool(collections),
        approval=progress.approval,
        private=bool(errand.facts) and job.trail.private,
        model_is_off=is_report,  # the agents do the writing
        task=TaskState(
            facts=errand.facts, withheld=[t for t in ("python", "terminal", "mcp") if t not in errand.tools]
        ),
    )


def _findings(job: Job, errand: str) -> Work:
    """One claim of each section comes first, so that a few of them cover the subject; and figures before words."""
    job.absorb(child := job.subordinates()[-1])
    theirs = child.progress
    rounds = zip_longest(*(sorted(section.claims, key=_is_vague) for section in theirs.sections))
    found = Work(claims=[claim for claims in rounds for claim in claims if claim][:MOST_FINDINGS])
    job.files |= job.ledger.files(child.id)
    if theirs.plan == "task" and not theirs.task.has_result:
        found.faults = [theirs.error or "The sources do not answer this."]
    elif theirs.plan == "task":
        found.value, found.code = theirs.output, theirs.task.code
        citations = [citation for claim in found.claims for citation in claim.citations]
        if theirs.task.code or not citations:
            found.claims.insert(
                0,
                Claim(
                    text=f"{errand} The result is {spelt(found.value)[:300]}.", verdict="supported", citations=citations
                ),
            )
    return found


def _is_vague(claim: Claim) -> bool:
    return not numbers(claim.text) or len(claim.text) > LONG_NOTE


def _conclude(job: Job, state: TeamState) -> None:
    progress, works = job.progress, state.last_results
    by_agent = state.team.process == "discussion"
    for agent in dict.fromkeys(work.agent for work in works):
        if cited := [claim for work in works if work.agent == agent for claim in work.claims if claim.citations]:
            role = state.team.agents[agent].role if agent and by_agent else ""
            progress.sections.append(Section(heading=role, claims=cited))
    values = [work.value for work in works if work.value is not None]
    sentences = " ".join(claim.text for work in works for claim in work.claims)
    progress.output = values[0] if len(values) == 1 else "\n".join(map(spelt, values)) or sentences or None
    is_unchecked = any(work.is_unchecked for work in works)
    if is_unchecked and state.findings:  # it was to rest on sources, and there are none
        progress.output, values = None, []
        job.trail.notice("For text that needs no sources, give the agents `tools: []`.")
    if values and (faults := [fault for work in works for fault in work.faults]):
        job.trail.notice(f"Not all of this is supported. {' '.join(faults)[:1000]}")
    if values and is_unchecked:
        job.trail.notice("This is the chat model's own text. No source backs it, and it has not been checked.")
    if not state.is_over:
        progress.outcome, progress.error = (
            "out_of_budget",
            f"The team used up its {(state.ended or '').replace('_', ' ')}.",
        )
    elif progress.output is None:
        job.trail.notice(job.why_nothing("The team found nothing to work from."))
    else:
        progress.outcome = "answered"
