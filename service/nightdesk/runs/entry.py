"""One stored run."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from nightdesk.agents.data import spelt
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
    step: int
    created: datetime
    request: RunRequest
    progress: Progress
    schedule: str | None
    slot: datetime | None
    batch: str | None
    unattended: Unattended | None

    @classmethod
    def of(cls, row: sa.Row[Any]) -> Entry:
        request, progress = RunRequest.model_validate(row.request), Progress.model_validate(row.state)
        created = row.created.replace(tzinfo=UTC)
        slot, terms = row.slot and row.slot.replace(tzinfo=UTC), row.unattended and Unattended(**row.unattended)
        own = row.seq, row.id, row.key, row.parent, row.status, row.leg, row.step, created
        return cls(*own, request, progress, row.schedule, slot, row.batch, terms)

    @property
    def asked(self) -> RunRequest:
        """The request, or the one that its skill stands for."""
        return self.progress.request or self.request

    @property
    def title(self) -> str:
        if self.request.name and not self.parent:
            inputs = (
                self.request.inputs.values() if self.request.inputs or not self.request.input else [self.request.text]
            )
            return f"{self.request.name}: {', '.join(map(spelt, inputs))}".removesuffix(": ")
        return (self.parent and self.progress.question) or (self.asked if self.parent else self.request).text

    @property
    def answer(self) -> str | None:
        if self.progress.team:
            is_value = any(work.value is not None and not work.is_unchecked for work in self.progress.team.last_results)
            return short_form(self.progress.output) if is_value and self.progress.outcome == "answered" else None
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
            input=self.title if self.parent else self.request.input,
            name=self.request.name,
            key=self.key,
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
            claims=progress.claims,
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
            turns=progress.team.turns if progress.team else [],
            ended=progress.team.ended if progress.team else None,
            files=progress.files,
        )
