"""What a run's document says, in what order."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

from nightdesk.research.claims import Citation, Claim, Comparison, Section
from nightdesk.runs.export.blocks import Block, Bullets, Heading, Line, Paragraph, Sources, Span, Table
from nightdesk.runs.export.changes import change_line
from nightdesk.runs.export.references import References, dated, described
from nightdesk.runs.export.task import result_blocks
from nightdesk.runs.export.team import ending, team_blocks
from nightdesk.runs.records import TASK_PLANS, Progress

LONGEST_PARAGRAPH = 5
_RELATIVE_TIME = re.compile(r"(?i)\b(?:(?:last|this|next) (?:year|month|week)|yesterday|months after|ago)\b")


def outline(progress: Progress, today: date) -> list[Block]:
    return list(_Outline(progress, today).blocks())


class _Outline:
    def __init__(self, progress: Progress, today: date) -> None:
        self.progress, self.today, self.is_answer = progress, today, progress.plan == "ask"
        self.references = References(by_quote=self.is_answer)

    def blocks(self) -> Iterator[Block]:
        progress = self.progress
        if progress.plan in ("report", "check"):
            yield Heading(f"{progress.plan.capitalize()}: {progress.subject}".removesuffix(": "), 1)
        if progress.error:
            yield Paragraph([Span(progress.error, "bold")])
        if progress.changes:
            yield Heading("Since the last run", 2)
            yield Bullets(list(map(change_line, progress.changes)))
        elif progress.compared_with and not progress.error:
            yield Paragraph([Span("No change since the last run.", "italic")])
        if self.is_answer and progress.question:
            yield Paragraph([Span(f"Understood as: {progress.question}", "italic")])
        if progress.team and progress.output is not None:
            yield from team_blocks(progress.team)
        if progress.plan in TASK_PLANS:
            yield from result_blocks(progress)
            yield from [Heading("Evidence", 2)] * bool(progress.sections)
            yield from (block for section in progress.sections for block in self._prose(section.claims))
        for place, section in enumerate(progress.sections if progress.plan not in TASK_PLANS else []):
            if section.claims or self.is_answer:
                yield from self._section(section)
            if place == 0 and progress.crosscheck:
                yield Paragraph([Span(_tally(progress.crosscheck), "italic")])
        if gaps := [section for section in progress.sections if section.gap and not self.is_answer]:
            yield Heading("What could not be found", 2)
            yield Bullets([[Span(f"{section.heading or 'A topic'}: {section.gap}")] for section in gaps])
        yield from self._cross_check()
        yield from ending(progress.team) if progress.team else []
        yield from (Paragraph([Span(f"Note: {notice}", "italic")]) for notice in progress.notices)
        if lines := self.references.lines({claim.text for claim in progress.claims}):
            yield Paragraph([Span("Sources:")]) if self.is_answer else Heading("Sources", 2)
            yield Sources(lines)

    def _section(self, section: Section) -> Iterator[Block]:
        if section.heading:
            yield Heading(section.heading, 2)
        if section.answer:
            yield Paragraph([Span(section.answer, "bold")])
        for columns, group in groupby(section.claims, lambda claim: [column for column, _ in claim.cells]):
            claims = list(group)
            yield from [self._table(columns, claims)] if columns else self._prose(claims)
        for near in section.closest if section.claims else []:
            yield Paragraph([Span(f"An older source says otherwise: “{near.quote}” ("), *described(near), Span(")")])
        if not section.claims:
            yield from [Paragraph([Span(section.gap)])] if section.gap else []
            if section.closest:
                yield Paragraph([Span("Nearest, but not an answer:")])
                yield Bullets([described(near) for near in section.closest])

    def _table(self, columns: list[str], claims: list[Claim]) -> Table:
        rows = [[[Span(cell)] for _, cell in claim.cells] for claim in claims]
        for row, claim in zip(rows, claims, strict=True):
            row[0] += [Span(" "), *self.references.marks(claim.citations)]
        return Table(columns, rows)

    def _prose(self, claims: list[Claim]) -> Iterator[Paragraph]:
        """A long section gets a new paragraph where its source changes."""
        line: Line = []
        count = 0
        for place, claim in enumerate(claims):
            source, is_disputed = claim.citations[-1], any(other.disputes for other in claims[place + 1 : place + 2])
            is_new_source = place and source.document != claims[place - 1].citations[-1].document
            is_long = count >= (3 if is_new_source else LONGEST_PARAGRAPH) and place < len(claims) - 1
            if is_long and not claim.text.startswith("The default") and not claim.disputes and not self.is_answer:
                yield Paragraph(line)
                line, count = [], 0
            line += [Span("Another source differs: ", "italic")] * claim.disputes
            line += [Span(f"{claim.text} "), *self.references.marks(claim.citations)]
            age = self._age(claim) if is_new_source or not count else ""
            when = dated(source) if claim.disputes or is_disputed else age
            line += [Span(f" ({when}) " if when else " ")]
            count += 1
        yield Paragraph(line)

    def _age(self, claim: Claim) -> str:
        newest = max((citation.published for citation in claim.citations if citation.published), default=None)
        matters = newest and (self.today - newest > timedelta(days=365) or _RELATIVE_TIME.search(claim.text))
        return f"as of {newest:%B %Y}" if matters else ""

    def _cross_check(self) -> Iterator[Block]:
        progress = self.progress
        if progress.plan == "check" and progress.outcome:
            yield Paragraph(
                [Span(_tally(progress.crosscheck) if progress.crosscheck else "It holds no statement to check.")]
            )
        if not progress.crosscheck:
            return
        yield Heading("Cross-check", 2)
        ours = "This document says" if progress.plan == "check" else "Our files say"
        theirs = "Public sources say" if progress.web else "Other documents say"
        for finding, heading in {
            "conflict": "Conflicts",
            "agreement": "Agreements",
            "unconfirmed": "Unconfirmed",
        }.items():
            if rows := [row for row in progress.crosscheck if row.finding == finding]:
                yield Heading(heading, 3)
                sides = [[self._quoted(side) for side in (row.internal, row.external) if side] for row in rows]
                yield Bullets([side[0] for side in sides]) if finding == "unconfirmed" else Table([ours, theirs], sides)

    def _quoted(self, citation: Citation) -> Line:
        """With its heading, which may be what "it" means, or hold its date."""
        leans = re.match(r"It\b|Its\b|\w+ed |Should\b", citation.quote) or re.search(r"\d{4}", citation.locator)
        heading = [Span(f"{citation.locator}: ")] * bool(leans and citation.locator)
        when = [Span(f" ({dated(citation)})")] * bool(citation.published)
        return [*heading, Span(f"“{citation.quote.lstrip('-*• ')}” "), *self.references.marks([citation]), *when]


def _tally(rows: list[Comparison]) -> str:
    counts = Counter(row.finding for row in rows)
    return (
        f"Of {len(rows)} internal statements checked, {counts['conflict']} conflict with other sources, "
        f"{counts['agreement']} agree and {counts['unconfirmed']} are unconfirmed. They are quoted below."
    )
