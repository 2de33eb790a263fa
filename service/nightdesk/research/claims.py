"""The one kind of statement: a claim that cites exact offsets in a stored version of a source."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from nightdesk_memory.layout import StoredTable
from nightdesk_memory.passage import Passage
from nightdesk_memory.text import sentence_spans

Verdict = Literal["supported", "contradicted", "unverified"]


class Citation(BaseModel):
    source: str
    title: str
    locator: str
    quote: str
    document: str | None
    version: int | None
    start: int
    end: int
    published: date | None = None
    stored: date | None = None


class Claim(BaseModel):
    text: str
    verdict: Verdict
    citations: list[Citation]
    cells: list[tuple[str, str]] = Field(
        default=[], description="If the claim is a table's row: each column and its value."
    )
    disputes: bool = Field(default=False, description="Whether it disagrees with the claim before it.")


class Comparison(BaseModel):
    """One of the owner's statements, beside what other sources say."""

    finding: Literal["conflict", "agreement", "unconfirmed"]
    internal: Citation
    external: Citation | None = None


class Change(BaseModel):
    """What a source says now, beside what it said at the schedule's last run."""

    kind: Literal["changed", "new", "withdrawn", "unchecked"]
    source: str
    before: str | None = None
    after: str | None = None
    cause: str | None = Field(default=None, description="Why it could not be checked.")
    citations: list[Citation] = []


class Section(BaseModel):
    """The answer to one question, or one topic of a report."""

    heading: str = ""
    answer: str | None = None
    claims: list[Claim] = []
    gap: str | None = None  # why there is no answer
    closest: list[Citation] = []  # what came nearest to an answer, or what the answer supersedes


@dataclass(frozen=True)
class Quote:
    passage: Passage
    start: int  # within the passage
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def in_context(self) -> str:
        return f"{self.passage.context}: {self.text}" if self.passage.context else self.text

    def citation(self) -> Citation:
        passage = self.passage
        return Citation(
            source=passage.source,
            title=passage.title or passage.source,
            locator=passage.locator,
            quote=self.text,
            document=passage.document,
            version=passage.version,
            start=passage.start + self.start,
            end=passage.start + self.end,
            published=passage.published,
            stored=passage.stored,
        )

    def claim(self) -> Claim:
        """A source's own words, which support themselves in any language."""
        return Claim(text=" ".join(self.text.split()), verdict="supported", citations=[self.citation()])


def quotes_of(passage: Passage) -> list[Quote]:
    """Its sentences; a table row or a piece of code is quoted whole."""
    spans = sentence_spans(passage.text) if passage.kind in ("prose", "reference") else [(0, len(passage.text))]
    return [Quote(passage, start, end) for start, end in spans]


def row_quote(sibling: Passage, text: str, table: StoredTable, place: int) -> Quote:
    span = table["spans"][place]
    locator = f"{sibling.locator.rpartition('row ')[0]}row {table['numbers'][place]}"
    return Quote(replace(sibling, start=span[0], text=text[span[0] : span[1]], locator=locator), 0, span[1] - span[0])


@dataclass
class Answer:
    text: str
    confidence: float
    quotes: list[Quote]
    outdated: Quote | None = None  # an older source that says otherwise
