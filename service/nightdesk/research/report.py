"""A report: one cited section for each topic that the brief names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nightdesk.research.claims import Quote, Section, quotes_of
from nightdesk.research.extract import pick
from nightdesk.research.prose import write_paragraph
from nightdesk.research.subject import unknown_names
from nightdesk.research.tools import Tools
from nightdesk.research.values import numbers
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, sentences, terms

MOST_TOPICS = 12
CHARACTERS = {"quick": 400, "standard": 800, "overnight": 1600}
CANDIDATES = 30
MARGIN = 0.25
LEAST_CLOSENESS = 0.25
LEAST_RELEVANCE = -5.0
_REQUEST = re.compile(
    r"(?i)^.*?\b(?:(?:report|brief(?:ing)?|summary|overview) (?:on|about|of|for)|research|summari[sz]e)\s+"
)
_APPOSITION = re.compile(r"^(?:our|my|their|this|the) (?:[a-z-]+,? ){1,3}(?=[A-Z])")  # "our competitor Acme"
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
    subject = _APPOSITION.sub("", about)
    lines = listed[0].splitlines() if listed else []
    items = lines if len(lines) > 1 else _split_list((sentences(lines[0]) or [""])[0]) if lines else []
    headings = [re.sub(r"^(?:[-*•]|\d+[.)]|and|its|their)\s+", "", item.strip()).strip(" .") for item in items]
    headings = [heading for heading in dict.fromkeys(headings) if terms(heading)] or [about]
    return [Topic(heading[:200], subject[:200]) for heading in headings[:MOST_TOPICS]]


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
    ranked = _on_topic(topic, search, trail)
    said = [citation.quote for other in earlier for claim in other.claims for citation in claim.citations]
    if quotes := pick(ranked, CHARACTERS[depth], MARGIN, said):
        tools.gateway.is_usable(trail)
        section.claims, section.gap = write_paragraph(topic.query, quotes, tools, trail), None
    return section


def _on_topic(topic: Topic, search: Search, trail: Trail) -> dict[Quote, float]:
    """Sentences by closeness to the heading: the subject's name would make any of its pages look relevant."""
    corpus = search.corpus
    aspects = [topic.heading, *(topic.heading.split(" and ") if " and " in topic.heading else [])]
    found = dict.fromkeys(p for query in [topic.query, *aspects] for p in corpus.candidates(query, CANDIDATES))
    passages = [passage for passage in found if _is_about(topic.subject, passage, search)]
    if not passages:
        return {}
    trail.read(passages)
    embed = corpus.encoders.embedder.embed
    wanted = embed(aspects)

    def closeness(texts: list[str]) -> list[float]:
        shares_word = [not set(terms(topic.heading)).isdisjoint(terms(text)) for text in texts]
        return [float(value) for value in (embed(texts) @ wanted.T).max(axis=1) + 0.1 * np.array(shares_word)]

    by_passage = dict(zip(passages, closeness([f"{p.heading}: {p.text}" for p in passages]), strict=True))
    near = [passage for passage in passages if by_passage[passage] > LEAST_CLOSENESS]
    asked = [search.ranker.score(aspect, [p.in_context for p in near]) for aspect in [topic.query, *aspects]]
    for passage, relevance in zip(near, zip(*asked, strict=True), strict=True):
        by_passage[passage] += 0.015 * (relevance[0] + max(relevance[1:]))
    best = sorted(near, key=lambda p: -by_passage[p])[:8]
    quotes = [quote for passage in best for quote in quotes_of(passage)]
    if not quotes:
        return {}
    scores = {
        # A sentence with a figure or a name in it is more likely a fact than a slogan.
        quote: (by_passage[quote.passage] + own) / 2 + 0.08 * bool(numbers(quote.text) or names(quote.text[1:]))
        for quote, own in zip(quotes, closeness([quote.text for quote in quotes]), strict=True)
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _is_about(subject: str, passage: Passage, search: Search) -> bool:
    """A named subject's first word must occur, which keeps a similarly named one out."""
    if named := terms(" ".join(names(subject))):
        return named[0] in terms(f"{passage.in_context} {passage.source}")
    return search.relevance(passage) > LEAST_RELEVANCE
