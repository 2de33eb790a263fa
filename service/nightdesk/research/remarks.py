"""Where a version of a source says something, kept as offsets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Self

from pydantic import BaseModel

from nightdesk.research.claims import Quote
from nightdesk_memory.layout import PassageKind
from nightdesk_memory.library import Document, Library
from nightdesk_memory.passage import first_id, load_range


class Remarks(BaseModel):
    version: int  # its number within its document
    sections: list[list[tuple[int, int, PassageKind]]]

    @classmethod
    def of(cls, quotes: Sequence[Quote]) -> Self:
        sections = [
            [(q.passage.start + q.start, q.passage.start + q.end, q.passage.kind) for q in said]
            for _, said in groupby(quotes, lambda quote: quote.passage.heading)
        ]
        return cls(version=(quotes[0].passage.version or 0) if quotes else 0, sections=sections)

    def quotes(self, document: Document, library: Library) -> list[Quote]:
        if not self.sections:
            return []
        text, (current,) = (
            library.text(document.id, self.version) or "",
            load_range(library.database, first_id(document.version_id or 0), 1),
        )
        old = replace(current, version=self.version, locator="")
        return [
            Quote(replace(old, start=start, text=text[start:end], kind=kind, heading=str(number)), 0, end - start)
            for number, spans in enumerate(self.sections)
            for start, end, kind in spans
        ]
