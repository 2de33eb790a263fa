"""What the sources say on one topic about an organisation. Its facts are scattered, and stand among slogans."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np

from nightdesk.research.crosscheck.match import STALE
from nightdesk.research.dossier import Dossier
from nightdesk.research.english import proper_names
from nightdesk.research.measures import in_digits, measures
from nightdesk.research.reports.facets import SUMMARY, VERDICTS, asks_for_opinions, asks_for_products
from nightdesk.research.reports.topic import Topic
from nightdesk.research.voices import headline, is_home_page
from nightdesk.research.wording import Statement, label_of
from nightdesk_memory.encoders.network import Array
from nightdesk_memory.passage import Passage
from nightdesk_memory.text import terms

MOST_PASSAGES = 100
LEAST_SCORE = 0.27
LEAST_FILLER = 0.42  # for a statement that answers none of the topic's questions
MARGIN = 0.27  # below the best statement


class Profile:
    def __init__(self, topic: Topic, headings: Sequence[str], dossier: Dossier) -> None:
        self.topic, self.subject, self.dossier, self.encoders = topic, topic.subject, dossier, dossier.corpus.encoders
        found = [statement for statement in dossier.statements(self._passages()) if statement.stands_alone]
        self.statements = [s for s in found if s.voice != "users" or asks_for_opinions(topic.heading)]
        self._scores: dict[Statement, float] = {}
        self._fits_elsewhere: set[Statement] = set()
        if self.statements:
            self._score(topic.rivals(headings))

    def best(self) -> list[Statement]:
        """The answer to each of the topic's questions, in turn with whatever else is closest to it."""
        answers = [answer for answer in self._answers.values() if answer]
        if self.topic.heading == SUMMARY:
            return list(dict.fromkeys([*self._self_portrait(), *answers]))
        least = max(LEAST_FILLER, min(max(self._scores.values(), default=0), 0.7) - MARGIN)
        close = [s for s, score in self._scores.items() if score >= least and s not in self._fits_elsewhere]
        close = close if self.topic.questions else self._on_its_own_terms()
        return list(dict.fromkeys(filter(None, chain(*zip_longest(answers[::2], answers[1::2], close), close))))

    def _on_its_own_terms(self) -> list[Statement]:
        """For a heading that we know no questions for. A figure or a name is no reason to be under it."""
        wanted = set(terms(self.topic.heading)) - set(terms(self.subject.text))
        cosines = (self._vectors @ self._embed(self.topic.aspects).T).max(axis=1) if self.statements else []
        own = dict(zip(self.statements, cosines, strict=True))
        named = {s for s in own if not wanted.isdisjoint(terms(f"{s.text} {_place(s.quote.passage)}"))}
        return [s for s in self._scores if own[s] > (0.1 if s in named else 0.33) and self._scores[s] > LEAST_SCORE]

    def open_questions(self) -> list[str]:
        return [question for question, answer in self._answers.items() if not answer]

    @cached_property
    def _answers(self) -> dict[str, Statement | None]:
        return {question: self._answer(question) if self.statements else None for question in self.topic.questions}

    def _answer(self, question: str) -> Statement | None:
        cosines = self._vectors @ self._embed([question])[0]
        closeness = dict(zip(self.statements, cosines, strict=True))
        near = list(dict.fromkeys([*(self.statements[i] for i in np.argsort(-cosines)[:8]), *list(self._scores)[:4]]))
        asked, *texts = (self.subject.without_name(t, "the company ") for t in (question, *(s.text for s in near)))
        logits = self.encoders.ranker().score(asked, texts)
        merit = {s: logit + 10 * closeness[s] + 20 * _worth(s) for s, logit in zip(near, logits, strict=True)}
        good = [statement for statement in near if merit[statement] > 0 and self._scores[statement] > LEAST_SCORE]
        return max(good, key=lambda statement: (not _is_old(statement), merit[statement]), default=None)

    def _self_portrait(self) -> list[Statement]:
        """What it is, and the figure that its home page leads with."""
        name = rf"(?:{re.escape(self.subject.name)}|{re.escape(self.subject.short)})"
        defines = rf"{name} (?:is an? (?!team)|(?:makes|builds|provides|develops|helps|designs) )"
        at_home = [s for s in self.statements if s.voice == "own" and is_home_page(s.quote.passage)]
        figures = [s for s in at_home if _has_figure(s) and not s.follows and self.subject.is_in(s.text)]
        what = [statement for statement in self.statements if re.match(defines, statement.text)]
        what += [s for s in at_home if re.match(rf"{name}(?!.*\b(?:you|them|that gap)\b)", s.text) and s not in figures]
        return what[:1] + figures[:1]

    def _passages(self) -> list[Passage]:
        corpus, found = self.dossier.corpus, self.dossier.on_the_pages()
        for query in dict.fromkeys([self.topic.query, *self.topic.aspects[:3]]) if corpus.collections else []:
            found += [p for p in corpus.candidates(query, 24) if p not in found and self.dossier.is_about(p)]
        if len(found) <= MOST_PASSAGES:
            return found
        closeness = (self._embed([_place(p) + p.text for p in found]) @ self._embed(self.topic.aspects).T).max(axis=1)
        closeness += [self.topic.heading == SUMMARY and is_home_page(passage) for passage in found]
        return [found[place] for place in sorted(np.argsort(-closeness)[:MOST_PASSAGES])]

    def _score(self, rivals: Sequence[Topic]) -> None:
        scores = self._closeness(self.topic)
        if rivals:
            behind = np.max([self._closeness(rival) for rival in rivals], axis=0) - scores
            self._fits_elsewhere = {s for s, gap in zip(self.statements, behind, strict=True) if gap > 0.04}
            scores -= np.clip(behind, 0, 0.1)
        scores += [_worth(statement) for statement in self.statements]
        self._scores = {self.statements[place]: float(scores[place]) for place in np.argsort(-scores)}

    def _closeness(self, topic: Topic) -> Array:
        """Of each statement: by its own words, and by the page and the heading that it stands under."""
        statements, aspects = self.statements, self._embed(topic.aspects).T
        labels = self._embed([topic.heading, *filter(None, topic.questions.values())]).T
        page = np.minimum((self._embed([_page(s.quote.passage) for s in statements]) @ labels).max(axis=1), 0.6)
        place = np.maximum((self._embed([_place(s.quote.passage) for s in statements]) @ aspects).max(axis=1), page)
        own = (self._vectors @ aspects).max(axis=1)
        if asks_for_products(topic.heading):  # a product's description seldom says "product"
            own = np.where([_introduces(statement) for statement in statements], np.maximum(own, page + 0.1), own)
        wanted = set(terms(topic.heading)) - set(terms(self.subject.text))
        shares_word = [not wanted.isdisjoint(terms(f"{s.text} {s.quote.passage.heading}")) for s in statements]
        closeness: Array = 0.65 * own + 0.35 * place + 0.05 * np.array(shares_word)
        if asks_for_opinions(topic.heading):
            verdicts = (self._vectors @ self._embed(VERDICTS).T).max(axis=1)
            is_user = np.array([statement.voice == "users" for statement in statements])
            closeness = np.where(is_user, 0.37 + 0.7 * verdicts, closeness - 0.2 * (page < 0.4))
        return closeness

    @cached_property
    def _vectors(self) -> Array:
        return self._embed([s.quote.text if s.voice == "users" else s.text for s in self.statements])

    def _embed(self, texts: Sequence[str]) -> Array:
        return self.encoders.embedder.embed_again([self.subject.without_name(text) for text in texts])


def _page(passage: Passage) -> str:
    slug = re.sub(r"\.\w+$|\bindex\b|[\W_\d]+", " ", passage.source.rstrip("/").rpartition("/")[2])
    return f"{headline(passage)} ({slug.strip()})" if passage.public else headline(passage)


def _place(passage: Passage) -> str:
    return f"{headline(passage)}: {passage.heading} "


def _is_old(statement: Statement) -> bool:
    published = statement.quote.passage.published
    return published is not None and date.today() - published > 2 * STALE


def _introduces(statement: Statement) -> bool:
    """The first sentence under a heading that names a thing."""
    return bool(label_of(statement.quote)) and statement.quote.start == 0 and statement.quote.passage.opens_section


def _has_figure(statement: Statement) -> bool:
    return any(value.kind != "count" or value.noun for value in measures(in_digits(statement.quote.text)))


def _worth(statement: Statement) -> float:
    """Figures and names make a fact; "you" makes a slogan."""
    text, voice, has_figure = statement.quote.text, statement.voice, _has_figure(statement)
    has_name = len(proper_names(text)) > (voice != "own")
    is_slogan = voice == "own" and bool(re.search(r"(?i)\byour?\b", text)) and not (has_figure or has_name)
    is_sentence = (
        statement.quote.passage.kind != "prose" or re.search(r"[.!。][\"”')]?$", text) or label_of(statement.quote)
    )
    is_chat = voice == "users" and bool(re.search(r"(?i)^thank|\bthinking of|\b(?:considering|recommendation)", text))
    is_small_change = bool(re.match(r"Fixed|Improved", text))
    faults = is_slogan + 3 * is_chat + (not is_sentence) + _is_old(statement) + is_small_change + (len(text) > 330)
    return (
        0.08 * has_figure
        + 0.06 * has_name
        + 0.05 * _introduces(statement)
        - 0.12 * faults
        - 0.05 * bool(statement.follows)
    )
