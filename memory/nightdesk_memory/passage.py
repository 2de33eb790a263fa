"""A passage with everything needed to cite it, and how passages are loaded."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import sqlalchemy as sa

from nightdesk_memory.database import Database
from nightdesk_memory.layout import MOST_PASSAGES, PassageKind
from nightdesk_memory.schema import collections, documents, passages, versions


def first_id(version: int) -> int:
    """A version's passages are numbered on from here, so a range of ids is a document and id + 1 is what follows."""
    return version * MOST_PASSAGES


@dataclass(frozen=True)
class Passage:
    id: int
    document: str
    version: int  # as users count them: 1, 2, ...
    source: str
    title: str
    published: date | None
    public: bool
    start: int
    kind: PassageKind
    heading: str
    locator: str
    opens_section: bool
    text: str
    stored: date | None = None

    def __hash__(self) -> int:
        return self.id

    @property
    def version_id(self) -> int:
        return self.id // MOST_PASSAGES

    @property
    def opens_document(self) -> bool:
        return self.id % MOST_PASSAGES == 0

    @property
    def context(self) -> str:
        return " > ".join(filter(None, [self.title, self.heading]))

    @property
    def in_context(self) -> str:
        return f"{self.context}: {self.text}" if self.context else self.text


_QUERY = (
    sa.select(
        passages.c.id,
        documents.c.id,
        versions.c.number,
        documents.c.name,
        versions.c.title,
        versions.c.published,
        collections.c.public,
        *passages.c["start", "kind", "heading", "locator", "opens_section", "text"],
        sa.func.date(versions.c.created, type_=sa.Date),
    )
    .select_from(passages.join(versions).join(documents).join(collections))
    .order_by(passages.c.id)
)


def load_passages(database: Database, ids: Iterable[int]) -> list[Passage]:
    """In the order asked for; those that were deleted meanwhile are left out."""
    ids = list(ids)
    found = {row[0]: Passage(*row) for row in database.rows(_QUERY.where(passages.c.id.in_(ids)))}
    return [found[i] for i in ids if i in found]


def load_range(database: Database, first: int, count: int = MOST_PASSAGES) -> list[Passage]:
    last = min(first + count, first_id(first // MOST_PASSAGES + 1)) - 1
    return [Passage(*row) for row in database.rows(_QUERY.where(passages.c.id.between(first, last)))]
