"""A question."""

from nightdesk.research.ask import ask
from nightdesk.research.browse import browse
from nightdesk.research.follow_up import likeliest, readings
from nightdesk.runs.job import Job


def search_the_web(job: Job) -> None:
    if job.may_browse:
        with job.visit() as visit:
            browse(_readings(job, in_public=True)[0], visit, job.progress.worth_searching[:2])


def answer(job: Job) -> None:
    progress, trail = job.progress, job.trail
    trail.check()
    trail.emit("read", f"Searching {job.scope}")
    corpus = job.corpus(progress.collections)
    question = likeliest(_readings(job, in_public=False), corpus)
    progress.question = question if question != job.request.text else ""
    section = ask(question, corpus, job.tools, trail)
    if not section.claims:
        section.gap = job.why_nothing(section.gap)
    progress.sections = [section]


def _readings(job: Job, in_public: bool) -> list[str]:
    """In public, "it" may stand only for what the user has said, never for what a document has."""
    if said := job.request.earlier:
        job.trail.private |= bool(said.answer) and not in_public
        return readings(job.request.text, said.question, "", None if in_public else said.answer)
    if not job.request.follows:
        return [job.request.text]
    earlier = job.ledger.get(job.request.follows)
    is_hidden = in_public and earlier.progress.private
    if not in_public:
        job.trail.private |= earlier.progress.private
        job.trail.versions_read |= job.ledger.sources(earlier.id)
    before = (not is_hidden and earlier.progress.question) or earlier.asked.text
    before = before if earlier.asked.kind == "ask" else ""
    return readings(job.request.text, before, job.progress.subject, None if is_hidden else earlier.answer)
