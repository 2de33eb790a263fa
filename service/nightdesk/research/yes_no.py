"""Yes or no, by what the best passages state or rule out."""

import math
from typing import NamedTuple

from nightdesk.research.claims import Answer, Quote
from nightdesk.research.extract import ranked_quotes
from nightdesk.research.question import Question
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search

PASSAGES = 4


class Leaning(NamedTuple):
    reader: float  # the text reader's log-odds of yes
    entailment: float
    contradiction: float
    quotes: list[Quote]

    @property
    def towards_yes(self) -> float:
        return self.reader + 3 * (self.entailment - self.contradiction)


def leaning(question: Question, passage: Passage, search: Search) -> Leaning:
    encoders = search.corpus.encoders
    prompt = f"{passage.in_context}\n\nBased on the text above, answer yes or no: {question.text}"
    yes, no = encoders.text_reader.read(prompt).likelihoods(["yes", "no"])
    quotes = sorted(list(ranked_quotes([passage], search))[:2], key=lambda quote: quote.start)
    (judged,) = encoders.entailer.judge([(passage.in_context, question.assertion)])
    return Leaning(yes - no, judged.entailment, judged.contradiction, quotes)


def yes_or_no(question: Question, search: Search) -> Answer:
    passages = search.most_relevant(PASSAGES)
    leanings = in_parallel(lambda passage: leaning(question, passage, search), passages)
    # A passage counts by how relevant it is, and by whether it speaks to the point at all.
    weights = [
        math.exp((search.relevance(passage) - search.relevance(passages[0])) / 2)
        * (0.1 + one.entailment + one.contradiction)
        for passage, one in zip(passages, leanings, strict=True)
    ]
    vote = sum(weight * one.towards_yes for weight, one in zip(weights, leanings, strict=True)) / sum(weights)
    _, best = max(zip(weights, leanings, strict=True), key=lambda pair: pair[0] * pair[1].towards_yes * vote)
    passage = best.quotes[0].passage
    is_on_point = search.relevance(passage) > -3 and search.coverage(passage.in_context, count_unknown=True) > 0.5
    return Answer("yes" if vote > 0 else "no", is_on_point * math.tanh(abs(vote) / 3), best.quotes)
