"""Chooses among the candidates for a short answer, and says how likely the choice is to be right."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from nightdesk.research.candidates import Candidate, find_candidates
from nightdesk.research.claims import Answer, Quote, quotes_of
from nightdesk.research.question import Question
from nightdesk.research.weights import CHOICE_WEIGHTS, CONFIDENCE_WEIGHTS
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.encoders.scorers import softmax
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import terms, words

FINALISTS = 3
SUPERSEDES = 0.5  # the confidence at which a newer source overrules an older one


class Finalist(NamedTuple):
    candidate: Candidate
    share: float  # of the vote, with all candidates that say the same
    quotes: list[Quote]  # the answer's sentence, after those that lead to it


class Evidence(NamedTuple):
    """A second look at one finalist, with only its own sources in view."""

    bias: float
    share: float
    stated: float  # the text reader's log-odds of this answer against "unanswerable"
    span_margin: float
    entailed: float
    contradicted: float
    passages_cover: float  # share of the question's words, counting those that no source has
    quotes_cover: float
    focus_missing: float
    relevance: float
    wrong_type: float
    off_subject: float
    is_identifier: float


def short_answer(question: Question, hits: Sequence[Passage], search: Search) -> Answer | None:
    candidates = find_candidates(question, hits, search)
    best = _most_likely(question, finalists(candidates, hits, search), search)
    if best is None or question.is_about_the_past:
        return best
    # Readers prefer the plainest statement, even when a newer source has moved on.
    source = best.quotes[-1]
    newer = [candidate for candidate in candidates if _is_newer(candidate.passage, source.passage)]
    update = _most_likely(question, finalists(newer, hits, search)[:1], search)
    if (
        update
        and update.confidence > SUPERSEDES
        and set(terms(update.text)).isdisjoint(set(terms(best.text)) - search.wanted.keys())
    ):
        return Answer(update.text, update.confidence, update.quotes, outdated=source)
    return best


def _most_likely(question: Question, chosen: Sequence[Finalist], search: Search) -> Answer | None:
    answers = [
        Answer(finalist.candidate.text, _sigmoid(_weighed(evidence, CONFIDENCE_WEIGHTS)), finalist.quotes)
        for finalist, evidence in zip(chosen, second_look(question, chosen, search), strict=True)
    ]
    return max(answers, key=lambda answer: answer.confidence, default=None)


def _is_newer(passage: Passage, other: Passage) -> bool:
    """A live page without a date counts as current against anything over a year old."""
    if other.published is None:
        return False
    if passage.published is None:
        return passage.public and date.today() - other.published > timedelta(days=365)
    return passage.published > other.published


def finalists(candidates: Sequence[Candidate], hits: Sequence[Passage], search: Search) -> list[Finalist]:
    if not candidates:
        return []
    shares = softmax(np.array([_weighed(candidate.signals, CHOICE_WEIGHTS) for candidate in candidates]))
    groups: list[tuple[set[str], Candidate, list[float]]] = []
    for place in np.argsort(-shares):
        candidate = candidates[place]
        own = set(words(candidate.text)) - {"the", "a", "an"}
        # "45" and "45 days" are one answer.
        same = next((group for group in groups if _is_same(group[0], own, group[1], candidate)), None)
        if same is None:
            groups.append(same := (own, candidate, []))
        same[2].append(float(shares[place]))
    best = sorted(groups, key=lambda group: -sum(group[2]))[:FINALISTS]
    return [
        Finalist(candidate, sum(votes), supporting_quotes(candidate.quote, hits, search))
        for _, candidate, votes in best
        if sum(votes) > 0.08 or candidate is best[0][1]
    ]


def _is_same(words: set[str], other_words: set[str], candidate: Candidate, other: Candidate) -> bool:
    is_part = candidate.quote == other.quote and (words <= other_words or other_words <= words)
    return words == other_words or (is_part and abs(len(words) - len(other_words)) <= 2)


def supporting_quotes(quote: Quote, hits: Sequence[Passage], search: Search) -> list[Quote]:
    """The sentences that tie the question to a quote: from its own passage, and from hits that lead to it."""
    linked = [hit for hit in hits[:3] if hit != quote.passage and search.link(quote.passage, hit) > 0.3]
    others = [other for passage in [*linked, quote.passage] for other in quotes_of(passage) if other != quote]
    chosen = [quote]
    for _ in range(2):
        text = " ".join(q.in_context for q in chosen)
        gains = {other: search.coverage(f"{text} {other.in_context}") - search.coverage(text) for other in others}
        if max(gains.values(), default=0) > 0.08:
            chosen.append(max(gains, key=gains.__getitem__))
    for passage in {q.passage for q in chosen} - {quote.passage}:  # the sentence that names the next passage's subject
        shared = {other: len(set(terms(other.text)) & _subject_terms(quote, search)) for other in quotes_of(passage)}
        if (naming := max(shared, key=shared.__getitem__)) not in chosen and shared[naming]:
            chosen.append(naming)
    return sorted(chosen, key=lambda q: (q.passage == quote.passage, q.passage.id, q.start))


def _subject_terms(quote: Quote, search: Search) -> set[str]:
    subject = [quote.passage.context, *search.new_names(quote.passage)]
    return set(terms(" ".join(subject))) - search.wanted.keys()


def second_look(question: Question, chosen: Sequence[Finalist], search: Search) -> list[Evidence]:
    encoders = search.corpus.encoders
    texts = ["\n".join(dict.fromkeys(q.passage.in_context for q in finalist.quotes)) for finalist in chosen]
    premises = [" ".join(quote.in_context for quote in finalist.quotes) for finalist in chosen]
    statements = [question.statement(finalist.candidate.text) for finalist in chosen]
    judged = encoders.entailer.judge(list(zip(premises, statements, strict=True)))

    def stated(place: int) -> float:
        prompt = f'{texts[place]}\n\n{search.question} (If the question is unanswerable, say "unanswerable")'
        answer, refusal = encoders.text_reader.read(prompt).likelihoods([chosen[place].candidate.text, "unanswerable"])
        return max(-8, min(answer - refusal, 8))

    return [
        Evidence(
            bias=1,
            share=math.log(share + 0.01),
            stated=odds,
            span_margin=max(signals.span_answerable, signals.span_answerable_together) + signals.span_alone / 2,
            entailed=math.log(judgement.entailment + 0.01),
            contradicted=judgement.contradiction,
            passages_cover=search.coverage(text, count_unknown=True),
            quotes_cover=search.coverage(premise, count_unknown=True),
            focus_missing=bool(question.focus) and set(terms(question.focus)).isdisjoint(terms(text)),
            relevance=max(search.relevance(quote.passage) for quote in quotes),
            wrong_type=signals.wrong_type,
            off_subject=signals.off_subject,
            is_identifier=signals.is_identifier,
        )
        for (candidate, share, quotes), text, premise, judgement, odds in zip(
            chosen, texts, premises, judged, in_parallel(stated, range(len(chosen))), strict=True
        )
        for signals in [candidate.signals]
    ]


def _weighed(signals: NamedTuple, weights: dict[str, float]) -> float:
    return sum(weights[name] * float(value) for name, value in signals._asdict().items())


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
