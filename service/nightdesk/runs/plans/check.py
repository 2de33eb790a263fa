"""One document, checked against the rest of the library. Nothing is sent out."""

from collections.abc import Sequence

from nightdesk.research.crosscheck import cross_check
from nightdesk.research.dossier import Dossier
from nightdesk.research.reports.depth import DEPTHS
from nightdesk.research.voices import Subject
from nightdesk.research.wording import Statement
from nightdesk.runs.job import Job
from nightdesk_memory.passage import first_id, load_range


def against_the_library(job: Job) -> None:
    progress, library = job.progress, job.tools.library
    document = job.tools.document("to check", lambda: library.get(progress.checked or ""))
    if document is None or document.version_id is None:
        job.trail.notice("The document has been deleted.")
        return
    progress.subject = job.request.text if job.request.text == document.name else ""
    dossier = Dossier(Subject(""), job.tools.corpus(progress.collections), job.trail)
    dossier.corpus.left_out = job.tools.copies_of(document) - {document.id}
    passages = load_range(library.database, first_id(document.version_id), 2 * DEPTHS[job.request.depth].statements)
    compare(job, dossier.statements(passages), dossier)


def compare(job: Job, statements: Sequence[Statement], others: Dossier) -> None:
    """What has been compared is kept if the time runs out."""
    limit, rows = DEPTHS[job.request.depth].statements, job.progress.crosscheck
    if len(statements) > limit:
        job.trail.notice(f"Only the first {limit:,} statements were cross-checked. A greater depth checks more.")
    job.trail.emit("check", f"Cross-checking {min(len(statements), limit):,} statements")
    for row in cross_check(statements[:limit], others):
        if not any((old.internal, old.external) == (row.external, row.internal) for old in rows):
            rows.append(row)
