"""Numbers a document's citations, and describes their sources. Code writes every link."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from nightdesk.research.claims import Citation
from nightdesk.runs.export.blocks import Line, Span


def is_page(citation: Citation) -> bool:
    return bool(re.match(r"https?://", citation.source))


def stored_at(citation: Citation) -> str:
    return f"/sources/{citation.document}?version={citation.version}&start={citation.start}&end={citation.end}"


def dated(citation: Citation) -> str:
    if citation.published:
        return f"{citation.published.day} {citation.published:%B %Y}"
    verb = "read" if is_page(citation) else "added"
    return f"{verb} {citation.stored.day} {citation.stored:%B %Y}" if citation.stored else ""


def name_of(citation: Citation) -> Span:
    if is_page(citation):
        return Span(citation.title, link=quote(citation.source, safe=":/?&=%#+,;@"), stored=stored_at(citation))
    return Span(citation.source, stored=stored_at(citation))


def described(citation: Citation) -> Line:
    details = filter(None, [citation.locator, str(citation.published or "")])
    return [name_of(citation), *(Span(f", {detail}") for detail in details)]


class References:
    """An answer numbers each quote. A report numbers each page, or each part of a file."""

    def __init__(self, by_quote: bool) -> None:
        self._by_quote = by_quote
        self._numbers: dict[object, int] = {}
        self._firsts: list[Citation] = []

    def marks(self, citations: Iterable[Citation]) -> Line:
        quotes: dict[int, list[Citation]] = {}
        for citation in citations:
            place = citation.start if self._by_quote else self._part(citation)
            key = (citation.document, citation.version, place)
            if key not in self._numbers:
                self._firsts.append(citation)
                self._numbers[key] = len(self._firsts)
            quotes.setdefault(self._numbers[key], []).append(citation)
        return [
            Span(f"[{number}]", cites=number, quote=" … ".join(one.quote for one in said), stored=stored_at(said[0]))
            for number, said in quotes.items()
        ]

    def lines(self, verbatim: set[str]) -> list[Line]:
        if self._by_quote:
            return [
                described(first) + [Span(f": “{first.quote}”")] * (" ".join(first.quote.split()) not in verbatim)
                for first in self._firsts
            ]
        return [
            [name_of(first), *(Span(f", {detail}") for detail in (self._part(first), dated(first)) if detail)]
            for first in self._firsts
        ]

    @staticmethod
    def _part(citation: Citation) -> str:
        is_paged = re.search(r"\b(?:p\.|slide) \d", citation.locator)
        return "" if is_page(citation) and not is_paged else re.sub(r"(?:, )?row \d+$", "", citation.locator)
