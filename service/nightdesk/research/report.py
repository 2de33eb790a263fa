"""A report: one cited section for each topic that the brief names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nightdesk.research.claims import Section
from nightdesk.research.extract import pick, ranked_quotes
from nightdesk.research.prose import write_paragraph
from nightdesk.research.subject import unknown_names
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, sentences, terms

MOST_TOPICS = 12
CHARACTERS = {"quick": 400, "standard": 800, "overnight": 1600}
LEAST_RELEVANCE = -5.0
_REQUEST = re.compile(
    r"(?i)^.*?\b(?:(?:report|brief(?:ing)?|summary|overview) (?:on|about|of|for)|research|summari[sz]e)\s+"
)
_TOPIC_LIST = re.compile(
    r"(?i)[,.]?\s*(?:\b(?:covering|cover|including|include|focus(?:ing)? on|sections? on)\b:?|:|\n)\s*"
)


class Topic(NamedTuple):
    heading: str
    subject: str

    @property
    def query(self) -> str:
        return self.heading if self.subject in self.heading else f"{self.subject} {self.heading}"


def topics_of(brief: str) -> list[Topic]:
    """From "a report on X, covering A, B and C", or from a list under a first line."""
    opening, *listed = _TOPIC_LIST.split(brief[:4000], maxsplit=1)
    about = _REQUEST.sub("", (sentences(opening) or [brief[:200]])[0]).strip(" .?!") or opening
    subject = max(names(about), key=len, default="") if about[0].islower() and "competitor" in about else about
    lines = listed[0].splitlines() if listed else []
    items = lines if len(lines) > 1 else _split_list((sentences(lines[0]) or [""])[0]) if lines else []
    headings = [re.sub(r"^(?:[-*•]|\d+[.)]|and|its|their)\s+", "", item.strip()).strip(" .") for item in items]
    headings = [heading for heading in dict.fromkeys(headings) if terms(heading)] or [about]
    return [Topic(heading[:200], (subject or about)[:200]) for heading in headings[:MOST_TOPICS]]


def _split_list(text: str) -> list[str]:
    """In "A, B and C" the last "and" separates; in "A and B, C, and D" only the commas do."""
    items = re.split(r"[,;]\s+", text)
    return items if len(items) > 1 and items[-1].startswith("and ") else [*items[:-1], *items[-1].rsplit(" and ", 1)]


def write_section(
    topic: Topic, depth: str, earlier: Sequence[Section], corpus: Corpus, tools: Tools, trail: Trail
) -> Section:
    section = Section(heading=topic.heading[0].upper() + topic.heading[1:], gap="The sources do not cover this.")
    search = Search(corpus, topic.query)
    if unknown_names(topic.subject, search):
        return section
    search.find(3)
    passages = search.most_relevant(8)
    trail.read(passages)
    ranked = [quote for quote, score in ranked_quotes(passages, search).items() if score > LEAST_RELEVANCE]
    said = [citation.quote for other in earlier for claim in other.claims for citation in claim.citations]
    if quotes := pick(ranked, CHARACTERS[depth], said):
        tools.gateway.is_usable(trail)
        section.claims, section.gap = write_paragraph(topic.query, quotes, tools, trail), None
    return section
