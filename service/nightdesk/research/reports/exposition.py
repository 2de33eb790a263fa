"""What the sources say on one topic about a thing or an idea.

Manuals and articles are written to be read in order, so this finds the right sections and takes what leads them.
"""

import re
from dataclasses import replace

from nightdesk.research.dossier import Dossier
from nightdesk.research.english import is_finite, split_subject
from nightdesk.research.reports.facets import SUMMARY
from nightdesk.research.reports.topic import Topic
from nightdesk.research.voices import headline
from nightdesk.research.wording import Statement, label_of
from nightdesk_memory.passage import Passage, first_id, load_range
from nightdesk_memory.text import terms

CANDIDATES = 24
LEAST_RELEVANCE = -3.0  # the ranker's logit
MARGIN = 7.0  # below the best statement
LONGEST_SECTION = 24  # passages
_FILLER = set(terms("main key important common basic general usual typical most major"))
_DEFINES = r"{0}s?(?: \(\w+\))? (?:is|are|means|refers to|lets|allows|provides)\b|\b(?:called|known as) \W?{0}"
# Words of a heading, and those that manuals use for the same.
_SAME = [
    set(terms(words))
    for words in (
        "settings parameters options configuration",
        "restrictions limitations caveats limits",
        "works architecture internals",
    )
]


class Exposition:
    def __init__(self, topic: Topic, dossier: Dossier) -> None:
        self.topic, self.dossier, self.encoders = topic, dossier, dossier.corpus.encoders
        self._core = topic.subject.core
        self._subject_terms = set(terms(self._core))
        self._is_whole = topic.heading in (SUMMARY, topic.subject.text)
        self._wanted = set() if self._is_whole else set(terms(topic.heading)) - self._subject_terms - _FILLER
        self._query = f"What is {self._core}?" if self._is_whole else topic.query
        self._passages = self._relevant_passages()
        self.statements = [s for s in dossier.statements(self._passages) if s.stands_alone and _is_whole_sentence(s)]

    def best(self) -> list[Statement]:
        logits = self.encoders.ranker().score(self._query, [statement.text for statement in self.statements])
        scores = {
            s: self._passages[s.quote.passage] + 0.3 * logit + self._merit(s)
            for s, logit in zip(self.statements, logits, strict=True)
        }
        ranked = sorted(scores, key=lambda statement: -scores[statement])
        ranked = [statement for statement in ranked if scores[statement] > scores[ranked[0]] - MARGIN]
        if self.topic.heading == SUMMARY:
            return [s for s in ranked if self._subject_terms <= set(terms(s.text)) and not s.follows][:2]
        return [self._with_default(statement) for statement in ranked]

    def open_questions(self) -> list[str]:
        return []

    def _relevant_passages(self) -> dict[Passage, float]:
        corpus, queries = self.dossier.corpus, dict.fromkeys([self._query, self.topic.query, self._core])
        queries |= {f"{self._core} {word}": None for same in _SAME if same & self._wanted for word in same}
        found = dict.fromkeys(
            p for query in queries for p in corpus.candidates(query, CANDIDATES // (1 + len(queries) // 4))
        )
        titled = corpus.mentioned(". ".join(word.capitalize() for word in self.topic.heading.split()), 2 * CANDIDATES)
        found |= dict.fromkeys(filter(self._heads, titled))
        passages = [passage for passage in found if self.dossier.is_about(passage) and passage.kind in ("prose", "row")]
        self.dossier.trail.read(passages)
        logits = self.encoders.ranker().score(self._query, [passage.in_context for passage in passages])
        scores = {
            passage: max(logit, max(logits) - 2) + 5 if self._heads(passage) else logit
            for passage, logit in zip(passages, logits, strict=True)
            if self._is_on_topic(passage, logit)
        }
        best = sorted(scores, key=lambda passage: -scores[passage])[:8]
        kept = {passage: scores[passage] for passage in best}
        for passage in [passage for passage in best if self._heads(passage)][:2]:
            for place, member in enumerate(self._section_of(passage)):
                kept[member] = max(kept.get(member, -99), scores[passage] + 1 - 0.25 * place)
        return kept

    def _is_on_topic(self, passage: Passage, logit: float) -> bool:
        """The subject's name alone makes a passage look relevant to any topic about it."""
        if self._heads(passage) or (logit > LEAST_RELEVANCE and not self._wanted):
            return True
        if logit > LEAST_RELEVANCE and not self._wanted.isdisjoint(terms(passage.in_context)):
            return True
        vectors = self.encoders.embedder.embed_again([self.topic.heading, f"{passage.heading}: {passage.text}"])
        is_near_subject = logit > LEAST_RELEVANCE or bool(self.topic.subject.name)
        return is_near_subject and not self._is_whole and vectors[0] @ vectors[1] > 0.3

    def _heads(self, passage: Passage) -> bool:
        """Whether its heading is the topic, in a document on the subject."""
        heading = set(terms(f"{headline(passage)} {passage.heading}"))
        if self._is_whole:
            return self._subject_terms <= heading
        wanted = [next((same for same in _SAME if term in same), {term}) for term in self._wanted]
        is_setting = any("paramet" in same for same in wanted) and "_" in passage.heading
        if not wanted or not (is_setting or all(same & heading for same in wanted)):
            return False
        opening = " ".join(one.in_context for one in self.dossier.opening(passage.version_id)[:2])
        return self._subject_terms <= set(terms(f"{opening} {passage.heading} {passage.source.replace('-', ' ')}"))

    def _section_of(self, passage: Passage) -> list[Passage]:
        first = max(passage.id - LONGEST_SECTION, first_id(passage.version_id))
        around = load_range(self.dossier.corpus.indexes.database, first, 2 * LONGEST_SECTION)
        return [member for member in around if member.kind != "code" and self._heads(member)][:LONGEST_SECTION]

    def _merit(self, statement: Statement) -> float:
        quote = statement.quote
        leads = quote.passage.text[quote.start - 1 : quote.start] == "\n" or not quote.start
        opens = not quote.start and quote.passage.opens_section
        defines = self._is_whole and re.search(_DEFINES.format(re.escape(self._core)), statement.text, re.IGNORECASE)
        is_detail = bool(label_of(quote)) and not opens
        is_detail |= not any(map(is_finite, re.findall(r"\w+", statement.text))) and not split_subject(statement.text)
        is_chatty = re.search(
            r"(?i)^(?:okay|well|\w+ed),|\b(?:say|imagine|suppose|stories|in an? \w+ sense)\b", quote.text
        )
        is_aside = re.search(r"(?i)\b(?:also|for example|however|though|in fact|if you like|actually)\b", quote.text)
        return (
            2 * leads
            + 1.5 * opens
            + 3 * bool(defines)
            - 1.5 * bool(is_aside)
            - len(quote.text) / 200
            - 5 * (is_detail or bool(is_chatty))
        )

    def _with_default(self, statement: Statement) -> Statement:
        """A setting's description is half told without its default."""
        passage = statement.quote.passage
        if statement.quote.start or not label_of(statement.quote):
            return statement
        for other in self.statements:
            if other.quote.passage == passage and other.quote.text.startswith("The default is "):
                return replace(other, text=other.quote.text, follows=statement)
        return statement


def _is_whole_sentence(statement: Statement) -> bool:
    text, quote = statement.quote.text, statement.quote
    if quote.passage.kind == "row" or (not text.isascii() and not re.search(r"[a-z]{3}", text)):
        return True
    is_fragment = (
        text.endswith("...")
        or re.match(r"\(|[A-Z]+:|\d\d?\.? [A-Z][a-z]", text)
        or (text[0].islower() and "_" not in text.split()[0])
    )
    is_long_enough = len(statement.text.split()) >= 4 and re.search(r"[.!][\"”')]?$|^[^:]+[a-z]: ", text)
    return bool(is_long_enough) and not is_fragment
