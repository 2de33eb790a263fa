"""Takes a deleted document's text out of a run."""

import sqlalchemy as sa

from nightdesk.agents.state import TaskState
from nightdesk.research.claims import Citation
from nightdesk.runs.records import Progress
from nightdesk_memory.schema import documents

ERASED = "A source of this result has been deleted, and what rested on it was erased."


def drop_dead_citations(connection: sa.Connection, progress: Progress) -> None:
    near = [citation for section in progress.sections for citation in section.closest]
    changed = [citation for change in progress.changes for citation in change.citations]
    cited = {citation.document for citation in [*progress.citations, *near, *changed]}
    dead = cited and cited - set(connection.scalars(sa.select(documents.c.id).where(documents.c.id.in_(cited))))
    if not dead:
        return

    def is_alive(*citations: Citation | None) -> bool:
        return all(citation is None or citation.document not in dead for citation in citations)

    if not is_alive(*progress.citations):
        progress.notices = list(dict.fromkeys([*progress.notices, ERASED]))
    progress.changes = [change for change in progress.changes if is_alive(*change.citations)]
    progress.crosscheck = [row for row in progress.crosscheck if is_alive(row.internal, row.external)]
    for section in progress.sections:
        section.closest = list(filter(is_alive, section.closest))
        kept = [claim for claim in section.claims if is_alive(*claim.citations)]
        if len(kept) < len(section.claims):
            section.claims, section.answer, section.gap = kept, None, None if kept else "Erased."


def drop_uncited_text(progress: Progress) -> None:
    """What a run has taken from its sources without a citation to tell which."""
    if progress.plan != "topic" or progress.headings_are_quoted:
        progress.question = ""
    progress.changes = [change for change in progress.changes if change.citations or change.cause]
    if progress.task.steps:
        progress.task, progress.output, progress.files = TaskState(), None, []
        progress.notices = [ERASED]
    progress.task.approved, progress.task.facts = {}, {}
    if progress.team:
        progress.team, progress.output, progress.files, progress.notices = progress.team.afresh(), None, [], [ERASED]
    if progress.headings_are_quoted:
        progress.headings = []
        for section in progress.sections:
            section.heading = ""
