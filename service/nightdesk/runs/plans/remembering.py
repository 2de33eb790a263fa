"""The first and the last stage of a question or report: drawing on the memory, and adding to it."""

import functools
import logging

from nightdesk.errors import Cancelled, OutOfBudget, may_pass
from nightdesk.recall import approaches, facts, history, lessons, results
from nightdesk.research.claims import Section
from nightdesk.research.reports.brief import read_brief
from nightdesk.runs.job import Job, Stage
from nightdesk.runs.records import Progress
from nightdesk_memory.library import UNINDEXED, WEB
from nightdesk_memory.memories import Memory
from nightdesk_memory.schema import now

log = logging.getLogger(__name__)
_KEPT = {
    "sections",
    "crosscheck",
    "headings",
    "headings_are_quoted",
    "subject",
    "is_organisation",
    "private",
    "notices",
}
UPKEEP_EVERY = 50  # runs


def optional(stage: Stage) -> Stage:
    """A run does without the memory when it is turned off, and when it fails."""

    @functools.wraps(stage)
    def guarded(job: Job) -> None:
        try:
            if job.request.memory:
                stage(job)
        except Cancelled, OutOfBudget:
            raise
        except Exception as error:
            if may_pass(error):
                raise
            log.exception("The memory failed in run %s", job.entry.id)
            job.trail.notice(f"The memory could not be used ({type(error).__name__}), so the run did without it.")

    return guarded


@optional
def recall(job: Job) -> None:
    request, progress = job.request, job.progress
    progress.since = job.tools.library.newest_version()
    if (
        request.follows
        or request.earlier
        or (request.kind == "ask" and (_from_history(job) or _from_a_correction(job)))
    ):
        return None
    for memory, result in results.remembered(request.text, request.kind, _readable(progress), job.tools):
        if result.setting == _setting(job):
            if _still_holds(job, memory, result):
                return _reuse(job, memory, result)
            progress.replaces, progress.newer_than = memory.id, result.newer_than
            if job.tools.library.has_grown(progress.collections, result.since):
                progress.newer_than = result.since
            break
    subject = _subject(job)
    if progress.web and (approach := approaches.approach_for(request.text, subject, job.caller.owner, job.tools)):
        job.recall(approach)
        progress.worth_searching = approaches.worth_searching(approach, subject)
        progress.not_worth_searching = approaches.not_worth_searching(approach, subject)
        progress.reused = progress.reused or (
            approach.id if request.kind == "report" and not progress.replaces else None
        )
    return None


@optional
def add_notes(job: Job) -> None:
    """After the web work, since the owner's words are private."""
    progress = job.progress
    progress.notes = []
    for note in facts.notes_on(progress.subject if job.request.kind == "report" else job.request.text, job.tools):
        job.recall(note)
        progress.notes.append(note.data["version"])
        job.tools.memories.count_use(note)


@optional
def avoid_old_mistakes(job: Job) -> None:
    question, progress = job.progress.question or job.request.text, job.progress
    taught = lessons.lessons_on(question, _readable(progress), job.tools)
    if progress.sections and (lesson := lessons.repeated_mistake(progress.sections[0], taught)):
        _answer_from(job, lessons.corrected(question, lesson, job.tools), [lesson])


@optional
def remember(job: Job) -> None:
    """Only what the checker has supported counts as a success."""
    progress, tools, entry = job.progress, job.tools, job.entry
    if not job.learns or job.request.earlier:
        return
    claims = progress.claims
    is_proven = bool(claims) and all(claim.verdict == "supported" for claim in claims)
    is_whole = not progress.ran_out and not progress.web_failed
    approach = next(filter(None, (tools.memories.get(m.id) for m in progress.recalled if m.kind == "approach")), None)
    replaced = tools.memories.get(progress.replaces or "")
    if entry.seq % UPKEEP_EVERY == 1:
        tools.memories.expire(*tools.retention)
    if not is_proven:
        if approach and is_whole:
            approaches.demote(approach, tools.memories)
        return
    sources = tools.library.current(job.trail.versions_read)
    origin = {"run": entry.id, "collections": sorted({d.collection for d in sources.values()} - set(UNINDEXED))}
    facts.learn(claims, job.caller.owner, entry.id, tools)
    text = progress.question or job.request.text
    told = [claim.model_dump(mode="json") for claim in claims[:12]]
    summary = " ".join([text[:300], entry.answer or "", *(claim.text for claim in claims[:4])])
    new = [Memory.of("run", summary, job.caller.owner, data={"claims": told}, **origin)]
    if (
        is_whole
        and not job.request.follows
        and not (tools.gateway.model and progress.model_is_off and job.request.model_calls)
    ):
        kind = "answer" if job.request.kind == "ask" else "report"
        new.append(Memory.of(kind, text, job.caller.owner, data=_result(job).model_dump(mode="json"), **origin))  # type: ignore[arg-type]
    tools.memories.add([(memory, sources) for memory in new])
    if replaced:
        facts.supersede(replaced, new[-1], tools)
    cited = {citation.source for claim in claims for citation in claim.citations if citation.source.startswith("http")}
    if cited and (subject := _subject(job)) and not progress.headings_are_quoted and not job.request.follows:
        general = Memory.of(
            "approach", approaches.general(job.request.text[:2000], subject), job.caller.owner, run=entry.id
        )
        approaches.record(general, approach, subject, progress.queries, cited, tools)


def _from_history(job: Job) -> bool:
    if asked := history.asked_about(job.request.text, now()):
        section, used = history.findings(*asked, _readable(job.progress), job.tools)
        if used:
            _answer_from(job, section, used)
            job.progress.outcome = "answered"
    return job.progress.outcome is not None


def _from_a_correction(job: Job) -> bool:
    question = job.request.text
    taught = lessons.lessons_on(question, _readable(job.progress), job.tools)
    if lesson := lessons.correction_for(question, taught, job.tools):
        _answer_from(job, lessons.corrected(question, lesson, job.tools), [lesson])
        job.progress.outcome = "answered"
    return lesson is not None


def _answer_from(job: Job, section: Section, memories: list[Memory]) -> None:
    job.progress.sections, job.trail.private = [section], True
    for memory in memories:
        job.recall(memory)
        job.trail.versions_read |= job.tools.memories.sources(memory)
        job.tools.memories.count_use(memory)


def _still_holds(job: Job, memory: Memory, result: results.Result) -> bool:
    if not results.library_agrees(memory, result, job.progress.collections, job.tools):
        return False
    result.since, result.scope = job.progress.since, job.progress.collections
    if not results.needs_the_web(result) and not (job.entry.schedule and result.queries):
        return True
    holds = False
    with job.visit() as visit:
        holds, result.searched = results.web_agrees(result, visit), now()
    return holds and not job.progress.web_failed


def _reuse(job: Job, memory: Memory, result: results.Result) -> None:
    progress, kept = job.progress, Progress.model_validate(job.progress.model_dump() | result.progress)
    for name in _KEPT - {"notices"}:
        setattr(progress, name, getattr(kept, name))
    for notice in kept.notices:
        job.trail.notice(notice)
    progress.pages, progress.reused, progress.outcome = progress.pages or result.pages, memory.id, "answered"
    job.trail.private = kept.private
    job.trail.versions_read |= job.tools.memories.sources(memory)
    job.recall(memory)
    job.tools.memories.count_use(memory, data=result.model_dump(mode="json"))


def _result(job: Job) -> results.Result:
    progress, library = job.progress, job.tools.library
    citations = [citation for claim in progress.claims for citation in claim.citations]
    cited = {(citation.document, citation.version) for citation in progress.citations}
    return results.Result(
        progress=progress.model_dump(mode="json", include=_KEPT),
        answer=job.entry.answer,
        evidence=" ".join(f"{citation.title}: {citation.quote}" for citation in citations[-3:])[:1500],
        setting=_setting(job),
        scope=progress.collections,
        since=progress.since,
        newer_than=progress.newer_than,
        cited=[version for source in cited if (version := library.version_id(*source))],
        notes=[memory.id for memory in progress.recalled if memory.kind == "note"],
        subject=progress.subject,
        pages=progress.pages,
        queries=progress.queries,
        searched=now(),
    )


def _setting(job: Job) -> list[str | bool | None]:
    return [job.tools.gateway.model, job.request.depth if job.request.kind == "report" else None, job.progress.web]


def _readable(progress: Progress) -> list[str]:
    return [*progress.collections, WEB]


def _subject(job: Job) -> str:
    """In the user's own words."""
    text = job.request.text
    return read_brief(text).subject.name if job.request.kind == "report" else approaches.subject_of(text[:500])
