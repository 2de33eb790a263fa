"""A report whose subject is an address: what that page says, under its own headings."""

from itertools import groupby

from nightdesk.agents.context import URL
from nightdesk.research.claims import Section
from nightdesk.research.dossier import Dossier
from nightdesk.research.reports.brief import read_brief
from nightdesk.research.reports.depth import DEPTHS
from nightdesk.research.voices import Subject, headline
from nightdesk.runs.job import Job


def if_it_is_one(job: Job) -> None:
    address = URL.search(job.request.text)
    if address and address[0].startswith(read_brief(job.request.text).subject.text[:100]):
        progress = job.progress
        progress.plan, progress.stage, progress.subject, job.repeats = "page", 0, address[0], True


def digest(job: Job) -> None:
    progress = job.progress
    if job.request.web is False:
        progress.outcome, progress.error = "error", "The page cannot be read, because this run has the web turned off."
        return
    progress.web, progress.collections, progress.documents, progress.pages = True, [], 0, []
    with job.visit(share=1) as visit:
        visit.is_dead = lambda url: False  # the user has named it
        visit.read([progress.subject])
    dossier = Dossier(Subject(""), job.tools.corpus([], progress.pages), job.trail)
    statements = dossier.statements(passage for page in progress.pages for passage in dossier.whole(page))
    statements = [s for s in statements if s.quote.text != s.quote.passage.heading.split(" > ")[-1]]
    if len(statements) > (most := DEPTHS[job.request.depth].statements):
        job.trail.notice(f"At this depth, only the page's first {most:,} statements are given.")
    for heading, said in groupby(statements[:most], lambda s: s.quote.passage.heading or headline(s.quote.passage)):
        progress.sections.append(Section(heading=heading, claims=[statement.quote.claim() for statement in said]))
    if not progress.pages:
        progress.outcome, progress.error = "search_unavailable", f"{progress.subject} could not be read."
