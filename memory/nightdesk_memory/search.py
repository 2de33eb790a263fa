"""Finds the evidence for a question: rank, take the best, then hop from what was taken to what is still missing."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nightdesk_memory.corpus import Corpus
from nightdesk_memory.keyword_index import name_keys
from nightdesk_memory.passage import Passage
from nightdesk_memory.spelling import respell
from nightdesk_memory.text import is_english, mention_keys, names, terms, words

LONGEST_QUERY = 1000
FIRST_CANDIDATES = 24
HOP_CANDIDATES = 6
HOPS = 3
_ASKS_FOR_A_WORK = re.compile(r"(?i)\b(?:cite[sd]?|citations?|bibliography|reference list|references)\b")


class Hit(NamedTuple):
    passage: Passage
    score: float  # relevance, and what it adds to the hits before it; never above theirs


class Signals(NamedTuple):
    relevance: float
    named_by_question: float
    covers: float  # share of the question's words, rare ones counting more
    adds: float  # the same, for words that no earlier hit has
    named_by_hit: float
    names_hit: float
    shares_name: float
    linked_and_adds: float


# Set on the tuning questions. Words that earlier hits cover already count against a passage.
WEIGHTS = Signals(0.55, 5.0, -5.5, 7.5, 5.5, 1.0, 2.4, 3.0)


class Search:
    def __init__(self, corpus: Corpus, question: str) -> None:
        self.corpus = corpus
        is_asked_last = question.endswith("?")
        self.question = respell(corpus, question[-LONGEST_QUERY:] if is_asked_last else question[:LONGEST_QUERY])
        self.ranker = corpus.encoders.ranker(is_english(self.question))
        self.wanted = {term: corpus.rarity(term) for term in terms(self.question) if corpus.frequency(term)}
        self._unknown = set(terms(self.question)) - self.wanted.keys()
        self._asked_keys = set(mention_keys(self.question))
        self._relevance: dict[Passage, float] = {}
        self._facts: dict[Passage, _Facts] = {}

    def find(self, limit: int) -> list[Hit]:
        self._rank(self.corpus.candidates(self.question, max(FIRST_CANDIDATES, limit)))
        self._rank(self.corpus.mentioned(self.question, HOP_CANDIDATES))
        hits: list[Hit] = []
        while len(hits) < min(limit, len(self._relevance)):
            taken = [hit.passage for hit in hits]
            if 0 < len(taken) <= HOPS:
                self._rank(self.corpus.mentioned(taken[-1].text, HOP_CANDIDATES))
                self._rank(self.corpus.candidates(self.next_query(taken), HOP_CANDIDATES))
            scored = [Hit(p, self._score(p, taken)) for p in self._relevance if p not in taken]
            best = max(scored, key=lambda hit: (not self.only_lists_works(hit.passage), hit.score))
            hits.append(best._replace(score=min([best.score, *(hit.score for hit in hits[-1:])])))
        return hits

    def most_relevant(self, limit: int) -> list[Passage]:
        """Of the passages seen so far, those that best match the question by themselves."""
        return sorted(
            (p for p in self._relevance if not self.only_lists_works(p)), key=lambda passage: -self._relevance[passage]
        )[:limit]

    def relevance(self, passage: Passage) -> float:
        self._rank([passage])
        return self._relevance[passage]

    def only_lists_works(self, passage: Passage) -> bool:
        """A list of references holds all the right words, and says nothing about them."""
        return passage.kind == "reference" and not _ASKS_FOR_A_WORK.search(self.question)

    def coverage(self, text: str, count_unknown: bool = False) -> float:
        """The share of the question's words that a text holds, rare ones counting more."""
        total = sum(self.wanted.values()) + count_unknown * len(self._unknown) * self.corpus.rarity("")
        return sum(self.wanted.get(term, 0) for term in set(terms(text))) / (total or 1)

    def link(self, passage: Passage, other: Passage) -> float:
        """From 0 to 1: how clearly one passage leads to the other."""
        signals = self.signals(passage, [other])
        return max(signals.named_by_hit, signals.names_hit, signals.shares_name)

    def next_query(self, taken: Sequence[Passage]) -> str:
        """The question's words that are still unmatched, and the new names in the last passage taken."""
        matched = set().union(*(self._of(passage).terms for passage in taken))
        unmatched = [word for word in words(self.question) if not matched.issuperset(terms(word))]
        return " ".join([*unmatched, *self.new_names(taken[-1])[:12]])

    def new_names(self, passage: Passage) -> list[str]:
        return [name for name in names(passage.text) if not self.wanted.keys() >= set(terms(name))]

    def _rank(self, passages: Iterable[Passage]) -> None:
        new = [passage for passage in dict.fromkeys(passages) if passage not in self._relevance]
        self._relevance.update(zip(new, self.ranker.score(self.question, [p.in_context for p in new]), strict=True))

    def _score(self, passage: Passage, taken: Sequence[Passage]) -> float:
        return sum(weight * value for weight, value in zip(WEIGHTS, self.signals(passage, taken), strict=True))

    def signals(self, passage: Passage, taken: Sequence[Passage]) -> Signals:
        own, others = self._of(passage), [self._of(other) for other in taken[:HOPS]]
        total = sum(self.wanted.values()) or 1.0
        matched = own.terms & self.wanted.keys()
        adds = sum(self.wanted[t] for t in matched if not any(t in other.terms for other in others)) / total
        named_by_hit = names_hit = shares_name = 0.0
        for place, other in enumerate(others, 1):
            if other.keys != own.keys or not own.keys:
                named_by_hit = max(named_by_hit, self.rarest((own.keys & other.mentions) - self._asked_keys) / place)
                names_hit = max(names_hit, self.rarest(other.keys & own.mentions) / place)
                shares_name = max(shares_name, self.rarest(other.names & own.names) / place)
        return Signals(
            self._relevance[passage],
            self.rarest((own.keys & self._asked_keys).difference(*(other.keys for other in others))),
            sum(self.wanted[term] for term in matched) / total,
            adds,
            named_by_hit,
            names_hit,
            shares_name,
            adds**0.5 * max(named_by_hit, names_hit, shares_name),
        )

    def rarest(self, phrases: Iterable[str]) -> float:
        """From 0 to 1: how unlikely it is that two texts share one of these phrases by chance."""
        rarities = [sum(map(self.corpus.rarity, terms(phrase))) for phrase in phrases]
        return min(1.0, max(rarities, default=0) / self.corpus.rarity(""))

    def _of(self, passage: Passage) -> _Facts:
        if passage not in self._facts:
            self._facts[passage] = _Facts(
                set(terms(passage.in_context)),
                set(name_keys(passage)),
                set(mention_keys(passage.text)),
                {name.lower() for name in self.new_names(passage)},
            )
        return self._facts[passage]


class _Facts(NamedTuple):
    terms: set[str]
    keys: set[str]  # what the passage introduces
    mentions: set[str]
    names: set[str]
