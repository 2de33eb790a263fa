"""Tests one possible answer with only its own sources in view. Readers always answer; this is what lets us decline."""

import math
from typing import NamedTuple

from nightdesk.research.answer_type import names_a_unit, unit_of
from nightdesk.research.candidates import Candidate
from nightdesk.research.claims import Quote
from nightdesk.research.question import Question
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, terms, words


class Finalist(NamedTuple):
    candidate: Candidate
    share: float  # of the vote, with all candidates that say the same
    quotes: list[Quote]  # the answer's sentence, after those that lead to it


class Evidence(NamedTuple):
    bias: float
    share: float
    stated: float  # the text reader's log-odds of this answer against "unanswerable"
    span_margin: float
    entailed: float
    contradicted: float
    mean_gap: float  # how far the question's words are from the nearest in the sources
    unknown_gap: float  # the same for the worst of those that no source has
    names_missing: float
    counts_other: float  # "400 sensors" for "how many trucks"
    relevance: float
    is_labelled: float
    is_ruled_out: bool


def second_look(question: Question, finalist: Finalist, search: Search) -> Evidence:
    encoders, (candidate, share, quotes) = search.corpus.encoders, finalist
    passages = list(dict.fromkeys(quote.passage for quote in quotes))
    text = "\n".join(passage.in_context for passage in passages)
    premise = " ".join(quote.in_context for quote in quotes)
    (judged,) = encoders.entailer.judge([(premise, question.statement(candidate.text))])
    prompt = f'{text}\n\n{question.text} (If the question is unanswerable, say "unanswerable")'
    answer, refusal = encoders.text_reader.read(prompt).likelihoods([candidate.text, "unanswerable"])

    held = set(terms(f"{text} {' '.join(passage.source for passage in passages)}"))
    asked = names(question.without_first_capital)
    named = {word for name in asked for word in words(name)}
    gaps = _gaps([word for word in words(question.core) if word not in named], premise, held, search)
    focus = [gaps.get(word, 0) for word in words(question.focus)]
    kind, unit = unit_of(candidate.text, candidate.quote.text)
    votes, signs = candidate.votes, candidate.signs
    # A number means nothing without its label: a funding round is no valuation, though every reader takes it for one.
    labels = [word for word in words(question.focus) if not names_a_unit(word)]
    is_unlabelled = question.wants == "quantity" and bool(labels) and all(gaps.get(word, 0) > 0.9 for word in labels)
    is_mistyped = bool(signs.wrong_type) and question.wants != "identifier"
    is_echo = signs.repeats_question > 0.7 and " or " not in question.text
    return Evidence(
        bias=1,
        share=math.log(share + 0.01),
        stated=max(-8, min(answer - refusal, 8)),
        span_margin=max(votes.span_answerable + votes.span_alone, votes.span_answerable_together),
        entailed=math.log(judged.entailment + 0.01),
        contradicted=judged.contradiction,
        mean_gap=sum(gaps.values()) / max(len(terms(question.core)), 1),
        unknown_gap=max((gap for word, gap in gaps.items() if not search.corpus.frequency(terms(word)[0])), default=0),
        names_missing=sum(not held.issuperset(terms(name)) for name in asked) / max(len(asked), 1),
        counts_other=max(focus, default=0) * bool(kind and terms(unit) and "how many" in question.core.lower()),
        relevance=max(map(search.relevance, passages)),
        is_labelled=signs.is_labelled,
        is_ruled_out=is_unlabelled or is_echo or is_mistyped or search.coverage(premise) < 0.1,
    )


def _gaps(asked: list[str], premise: str, held: set[str], search: Search) -> dict[str, float]:
    """For each word that the sources lack: 0 if they have a synonym, up to 1 if they have nothing like it."""
    missing = [word for word in dict.fromkeys(asked) if not held.issuperset(terms(word))][:12]
    present = [word for word in dict.fromkeys(words(premise)) if terms(word)][:80]
    if not missing or not present:
        return {}
    vectors = search.corpus.encoders.embedder.embed(missing + present)
    nearest = (vectors[: len(missing)] @ vectors[len(missing) :].T).max(axis=1)
    return {word: min(max((0.7 - float(cosine)) / 0.3, 0), 1) for word, cosine in zip(missing, nearest, strict=True)}
