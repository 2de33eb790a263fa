"""One stored run."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from nightdesk.runs.export import markdown
from nightdesk.runs.export.blocks import Heading
from nightdesk.runs.export.formats import Format, export
from nightdesk.runs.export.outline import outline
from nightdesk.runs.export.task import short_form
from nightdesk.runs.records import Progress, Run, RunRequest, Status, Unattended


@dataclass
class Entry:
    seq: int
    id: str
    key: str
    parent: str | None
    status: Status
    leg: int
    created: datetime
    request: RunRequest
    progress: Progress
    schedule: str | None
    slot: datetime | None
    batch: str | None
    unattended: Unattended | None

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "Entry":
        request, progress = RunRequest.model_validate(row.request), Progress.model_validate(row.state)
        created = row.created.replace(tzinfo=UTC)
        slot, terms = row.slot and row.slot.replace(tzinfo=UTC), row.unattended and Unattended(**row.unattended)
        own = row.seq, row.id, row.key, row.parent, row.status, row.leg, created
        return cls(*own, request, progress, row.schedule, slot, row.batch, terms)

    @property
    def asked(self) -> RunRequest:
        """The request, or the one that its skill stands for."""
        return self.progress.request or self.request

    @property
    def answer(self) -> str | None:
        if self.progress.task.has_result:
            return short_form(self.progress.output)
        return self.progress.sections[0].answer if self.progress.sections else None

    def export(self, format: Format) -> bytes:
        blocks = outline(self.progress, self.created.date())
        asked = [Heading(self.asked.text[:300], 1)] if self.progress.plan == "ask" else []
        return export([*asked, *blocks], format)

    def show(self) -> Run:
        progress, sections = self.progress, self.progress.sections
        return Run(
            id=self.id,
            kind=progress.plan if self.parent else self.request.kind,
            input=progress.question if self.parent else self.request.input,
            name=self.request.name,
            parent=self.parent,
            created=self.created,
            schedule=self.schedule,
            slot=self.slot,
            batch=self.batch,
            changes=progress.changes,
            status=self.status,
            outcome=progress.outcome,
            answer=self.answer,
            text=markdown.write(outline(progress, self.created.date())),
            claims=[claim for section in sections for claim in section.claims],
            crosscheck=progress.crosscheck,
            closest=[citation for section in sections for citation in section.closest],
            notices=progress.notices,
            error=progress.error,
            private=progress.private,
            searched={"documents": progress.documents, "pages": len(progress.pages)},
            sent=progress.sent,
            usage=progress.usage,
            reused=progress.reused,
            recalled=progress.recalled,
            correct=progress.correct,
            output=progress.output,
            steps=progress.task.steps,
            files=progress.files,
        )
