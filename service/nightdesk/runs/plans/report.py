"""A report: it finds its subject, has a child research each topic, and puts their findings together."""

from nightdesk.research import crosscheck
from nightdesk.research.dossier import Dossier
from nightdesk.research.prose import write_paragraph
from nightdesk.research.reports.brief import MOST_TOPICS, read_brief
from nightdesk.research.reports.compose import Finding, compose
from nightdesk.research.reports.depth import DEPTHS
from nightdesk.research.reports.facets import ORGANISATION_TOPICS, SUMMARY
from nightdesk.research.reports.gather import survey
from nightdesk.research.reports.outline import headings_in_the_sources, is_organisation
from nightdesk.research.voices import Subject
from nightdesk.runs.job import Job
from nightdesk.runs.plans.check import compare
from nightdesk.runs.records import Usage


def look_around(job: Job) -> None:
    progress, brief = job.progress, read_brief(job.request.text)
    if not (progress.subject and not brief.subject.name):  # "a report on their prices" keeps the earlier subject
        progress.subject = brief.subject.text
    elif not brief.topics:
        brief = brief._replace(topics=[brief.subject.text.removeprefix("their ").removeprefix("its ")])
    progress.headings = brief.topics[:MOST_TOPICS]
    if len(brief.topics) > MOST_TOPICS:
        job.trail.notice(f"A report has at most {MOST_TOPICS} topics, so the last of this brief's are left out.")
    subject = Subject(progress.subject)
    if job.may_browse:
        with job.visit(share=0.3) as visit:
            survey(subject, progress.headings or ORGANISATION_TOPICS, DEPTHS[job.request.depth], visit)
            visit.read(visit.search(progress.worth_searching[:12], DEPTHS[job.request.depth].results))
    progress.is_organisation = brief.is_organisation or is_organisation(_dossier(job, []))


def delegate(job: Job) -> None:
    progress = job.progress
    job.trail.check()
    if not progress.headings and progress.is_organisation:
        progress.headings = ORGANISATION_TOPICS
    elif not progress.headings:  # a heading from the library makes the children private, and keeps them off the web
        found = headings_in_the_sources(_dossier(job, [] if progress.pages else progress.collections))
        progress.headings, progress.headings_are_quoted = found or [progress.subject], bool(found)
    fresh = {"plan": "topic", "stage": 0, "sent": [], "notices": [], "usage": Usage(), "private": job.trail.private}
    headings = dict.fromkeys([*progress.headings, SUMMARY])
    job.children = [progress.model_copy(update=fresh | {"question": heading}) for heading in headings]


def assemble(job: Job) -> None:
    """Needs no time of its own, so a run that has none left still delivers."""
    progress, children = job.progress, job.subordinates()
    findings = {SUMMARY: list[Finding]()} | {
        c.progress.question: [s.claims for s in c.progress.sections] for c in children
    }
    progress.sections = compose(
        {heading: found for heading, found in findings.items() if heading}, DEPTHS[job.request.depth]
    )
    unfinished = set()
    for child in children:
        theirs = child.progress
        job.absorb(child)
        progress.ran_out |= theirs.ran_out
        if theirs.ran_out or theirs.web_failed or theirs.outcome in ("error", None):
            unfinished.add(theirs.question.casefold())
    has_claims = any(section.claims for section in progress.sections)
    for section in (section for section in progress.sections if not section.claims):
        if section.heading.casefold() in unfinished:
            section.gap = "This could not be researched in full."
        elif findings.get(section.heading) or findings.get(section.heading[0].lower() + section.heading[1:]):
            section.gap = "The sources say no more than the other sections do."
        else:
            section.gap = (
                "The sources do not cover this." if has_claims else job.why_nothing("The sources do not cover this.")
            )


def cross_check(job: Job) -> None:
    """The owner's statements against the web, or, with no web and if the brief asks for it, against each other."""
    progress, is_asked = job.progress, read_brief(job.request.text).wants_check
    if not progress.collections or not (is_asked or (progress.is_organisation and progress.web)):
        return
    public = _dossier(job, [])
    if progress.web_failed and not public.on_the_pages():
        job.trail.notice("Nothing was cross-checked, because the web could not be read.")
        return
    others = public if progress.web else _dossier(job, progress.collections)
    compare(job, crosscheck.internal_statements(public, job.tools.corpus(progress.collections)), others)


def polish(job: Job) -> None:
    """A section a step. A small model gets only the first: it reads slowly, and seldom improves on the sources."""
    progress, gateway = job.progress, job.tools.gateway
    written = [section for section in progress.sections if section.claims]
    if progress.written < len(written) and not progress.ran_out and gateway.is_usable(job.trail):
        section = written[progress.written]
        section.claims = write_paragraph(f"{progress.subject}: {section.heading}", section.claims, job.tools, job.trail)
        progress.written += 1
        job.repeats = gateway.is_large


def _dossier(job: Job, collections: list[str]) -> Dossier:
    return Dossier(Subject(job.progress.subject), job.tools.corpus(collections, job.progress.pages), job.trail)
