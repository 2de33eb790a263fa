"""Yes or no, by what the best sentences state or rule out."""

import math
from typing import NamedTuple

from nightdesk.research.check import NEGATION
from nightdesk.research.claims import Answer
from nightdesk.research.extract import sentence_relevance
from nightdesk.research.question import Question
from nightdesk.research.short_answer import overrules
from nightdesk.research.values import numbers
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.search import Search
from nightdesk_memory.text import terms

PASSAGES, SENTENCES = 6, 5


class Leaning(NamedTuple):
    reader: float  # the text reader's log-odds of yes
    entailment: float
    contradiction: float

    @property
    def towards_yes(self) -> float:
        return self.reader + 3 * (self.entailment - self.contradiction)


def leaning(question: Question, text: str, encoders: Encoders) -> Leaning:
    (judged,) = encoders.entailer.judge([(text, question.assertion)])
    return Leaning(_odds_of_yes(question, text, encoders), judged.entailment, judged.contradiction)


def _odds_of_yes(question: Question, text: str, encoders: Encoders) -> float:
    prompt = f"{text}\n\nBased on the text above, answer yes or no: {question.text}"
    yes, no = encoders.text_reader.read(prompt).likelihoods(["yes", "no"])
    return yes - no


def yes_or_no(question: Question, search: Search) -> Answer:
    """Sentences vote, not passages: given a whole passage on the subject, entailment leans to yes."""
    relevance = sentence_relevance(search.most_relevant(PASSAGES), search)
    quotes = sorted(relevance, key=lambda quote: -relevance[quote])[:SENTENCES]
    quotes = [quote for quote in quotes if overrules(quote, quotes[0], search)] or quotes
    leanings = in_parallel(lambda quote: leaning(question, quote.in_context, search.corpus.encoders), quotes)
    # A sentence counts by how relevant it is, and by whether it speaks to the point at all.
    weights = [
        math.exp((relevance[quote] - relevance[quotes[0]]) / 2) * (0.1 + one.entailment + one.contradiction)
        for quote, one in zip(quotes, leanings, strict=True)
    ]
    votes = [weight * one.towards_yes / sum(weights) for weight, one in zip(weights, leanings, strict=True)]
    together = "\n".join(quote.in_context for quote in quotes)  # an exception reads as one only beside its rule
    vote = sum(votes) + 2 * _odds_of_yes(question, together, search.corpus.encoders)
    best = quotes[votes.index(max(votes) if vote > 0 else min(votes))]
    coverage = search.coverage(best.passage.in_context, count_unknown=True)
    is_on_point = search.relevance(best.passage) > (-3 if coverage > 0.4 else 3)
    if vote < 0 and not all(map(search.corpus.frequency, terms(question.core))):  # silence on a thing is no denial
        is_on_point &= leanings[quotes.index(best)].contradiction > 0.9 and bool(
            NEGATION.search(best.text) or numbers(best.text)
        )
    return Answer("yes" if vote > 0 else "no", is_on_point * math.tanh(abs(vote) / 4), [best])
