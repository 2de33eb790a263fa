"""Chooses among the candidates for a short answer, and says how likely the choice is to be right."""

import math
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from nightdesk.research.candidates import Candidate, find_candidates
from nightdesk.research.claims import Answer, Quote
from nightdesk.research.question import Question
from nightdesk.research.second_look import Finalist, second_look
from nightdesk.research.support import supporting_quotes
from nightdesk.research.values import numbers
from nightdesk.research.weights import CHOICE_WEIGHTS, CONFIDENCE_WEIGHTS
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.encoders.scorers import softmax
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import terms, words

FINALISTS = 3
SUPERSEDES = 0.5  # the confidence at which a newer source overrules an older one
OVERRULES = 0.2


def short_answer(question: Question, hits: Sequence[Passage], search: Search) -> Answer | None:
    candidates = find_candidates(question, hits, search)
    best = _most_likely(question, finalists(candidates, hits, search), search)
    if best is None:
        return best
    # Readers prefer the plainest statement, even when a newer source has moved on.
    source = best.quotes[-1]
    overruling = [c for c in candidates if overrules(c.quote, source, search) or _revises(c, best, search)]
    newer = overruling or [
        c for c in candidates if _is_newer(c.passage, source.passage) and not question.is_about_the_past
    ]
    update = _most_likely(question, finalists(newer, hits, search)[:1], search)
    if (
        update
        and update.confidence > (OVERRULES if overruling else SUPERSEDES)
        and _differs(update.text, best.text, search)
    ):
        return Answer(update.text, update.confidence, update.quotes, outdated=source)
    return best


def _differs(answer: str, other: str, search: Search) -> bool:
    """ "250 MB" and "350 MB" do, though they share a word."""
    ours, theirs = set(numbers(answer)), set(numbers(other))
    return bool(ours - theirs and theirs - ours) or set(terms(answer)).isdisjoint(
        set(terms(other)) - search.wanted.keys()
    )


def _most_likely(question: Question, chosen: Sequence[Finalist], search: Search) -> Answer | None:
    looks = in_parallel(lambda finalist: second_look(question, finalist, search), chosen)
    answers = [
        Answer(finalist.candidate.text, _sigmoid(_weighed(evidence._asdict(), CONFIDENCE_WEIGHTS)), finalist.quotes)
        for finalist, evidence in zip(chosen, looks, strict=True)
        if not evidence.is_ruled_out
    ]
    return max(answers, key=lambda answer: answer.confidence, default=None)


def overrules(quote: Quote, other: Quote, search: Search) -> bool:
    """The owner's word, or a document added since the last answer, if it is as much to the point and not older."""
    ours, theirs = quote.passage, other.passage
    if search.corpus.standing(ours) <= search.corpus.standing(theirs):
        return False
    is_older = ours.published and theirs.published and ours.published < theirs.published
    return not is_older and search.coverage(ours.in_context) >= search.coverage(other.in_context) - 0.2


def _revises(candidate: Candidate, answer: Answer, search: Search) -> bool:
    """Where no date decides: the same sentence with another value, in a document that was added later."""
    quote, other = candidate.quote, answer.quotes[-1]
    ours, theirs = quote.passage, other.passage
    return (
        ours.version_id > theirs.version_id
        and not (ours.public or theirs.public or ours.published or theirs.published)
        and search.corpus.standing(ours) >= search.corpus.standing(theirs)
        and quote.text.replace(candidate.text, "") == other.text.replace(answer.text, "")
        and ours.heading == theirs.heading
        and search.coverage(ours.in_context) >= search.coverage(theirs.in_context)
    )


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
    # A sentence that stands on many pages has one vote.
    candidates = list({(c.text, c.quote.text): c for c in sorted(candidates, key=_merit)}.values())
    shares = softmax(np.array([_merit(candidate) for candidate in candidates]))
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


def _merit(candidate: Candidate) -> float:
    return _weighed(candidate.signals, CHOICE_WEIGHTS)


def _is_same(words: set[str], other_words: set[str], candidate: Candidate, other: Candidate) -> bool:
    is_part = candidate.quote == other.quote and (words <= other_words or other_words <= words)
    return words == other_words or (is_part and abs(len(words) - len(other_words)) <= 2)


def _weighed(signals: dict[str, float], weights: dict[str, float]) -> float:
    return sum(weights[name] * float(value) for name, value in signals.items() if name in weights)


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
