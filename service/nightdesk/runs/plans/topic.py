"""One topic of a report, researched in a context of its own."""

from nightdesk.research.claims import Section
from nightdesk.research.dossier import Dossier
from nightdesk.research.reports.depth import DEPTHS
from nightdesk.research.reports.evidence import Evidence, evidence_on
from nightdesk.research.reports.facets import SUMMARY
from nightdesk.research.reports.findings import Findings
from nightdesk.research.reports.gather import look_for
from nightdesk.research.reports.topic import Topic
from nightdesk.research.voices import Subject
from nightdesk.runs.job import Job
from nightdesk.runs.records import Progress

PARENTS_SHARE = 0.15  # of the time budget, for the cross-check


def search_the_web(job: Job) -> None:
    if job.may_browse and job.progress.question not in ("", SUMMARY):
        with job.visit() as visit:
            look_for(_topic(job.progress), job.progress.headings, DEPTHS[job.request.depth], visit)


def read(job: Job) -> None:
    """Each finding becomes a section of this run, best first. The parent picks among them."""
    progress, trail, depth, topic = job.progress, job.trail, DEPTHS[job.request.depth], _topic(job.progress)
    job.keep_back(PARENTS_SHARE)
    trail.check()
    if not topic.heading:  # its source has been deleted meanwhile
        return
    trail.emit("read", "Reading about a topic" if progress.headings_are_quoted else f"Reading about {topic.heading}")

    def evidence_in(collections: list[str]) -> Evidence:
        corpus = job.corpus(collections)
        return evidence_on(topic, progress.headings, Dossier(topic.subject, corpus, trail))

    # The owner's notes on an organisation may be out of date: they are cross-checked, and fill only the web's gaps.
    evidence = evidence_in([] if topic.is_organisation and progress.pages else progress.collections)
    if progress.collections and not evidence.dossier.corpus.collections and not evidence.best():
        evidence = evidence_in(progress.collections)
    words = min(depth.words_per_topic, 3 * depth.words // (2 * max(len(progress.headings), 1)))
    for claims in Findings(evidence, job.tools.library).up_to(words):
        progress.sections.append(Section(claims=claims))
        trail.check()


def _topic(progress: Progress) -> Topic:
    return Topic(progress.question, Subject(progress.subject), progress.is_organisation)
