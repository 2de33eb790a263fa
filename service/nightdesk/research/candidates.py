"""Possible short answers, and what each reader thinks of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nightdesk.research.claims import Quote, quotes_of
from nightdesk.research.extract import SAYS_NOTHING, sentence_relevance
from nightdesk.research.question import Question
from nightdesk.research.signals import IDENTIFIER, Signs, Surroundings, Votes, occurrences
from nightdesk.research.values import DATES, NUMBER, first_date
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search

READ_TOGETHER = 3
READ_ALONE = 6
WORTH_READING = 7.5  # logits below the most relevant passage
LONGEST_ANSWER = 120
_ASKS_ABOUT_THE_SOURCE = re.compile(r"(?i)\b(?:publish\w+|updated|modified|wr[io]t+en?|author|article|page)\b")
_CROSS_REFERENCE = re.compile(r"(?i)\b(?:section|chapter|table|figure|appendix)\s[A-Z\d][\d.]*")


@dataclass
class Candidate:
    text: str
    quote: Quote
    votes: Votes
    signs: Signs

    @property
    def signals(self) -> dict[str, float]:
        return self.votes._asdict() | self.signs._asdict()

    @property
    def passage(self) -> Passage:
        return self.quote.passage


def reader_prompt(context: str, question: str) -> str:
    return f"{context}\n\nQuestion: {question}\nAnswer:"


def locate(answer: str, quotes: Sequence[Quote]) -> tuple[str, Quote] | None:
    """The answer as a source spells it, and the first quote that holds it, in its words or else in its heading."""
    for text, quote in [*((q.text, q) for q in quotes), *((q.passage.context, q) for q in quotes)]:
        if spellings := [found[0] for found in occurrences(answer, text)]:
            return answer if answer in spellings else spellings[0], quote
    return None


def trimmed(answer: str) -> str:
    """Without stray punctuation or half a bracket; empty if it is no short answer."""
    answer = answer.strip().rstrip(",;:").lstrip(",;: ")
    answer = re.sub(r"(?<!\b[A-Z])\.$", "", answer)
    if answer.count("(") != answer.count(")"):
        answer = re.split(r"[()]", answer.lstrip("("))[0].strip()
    if answer.count('"') % 2 or answer.count("“") != answer.count("”"):
        answer = answer.strip('"“”')
    is_answer = len(answer) <= LONGEST_ANSWER and not re.search(r"\n| > |: |; ", answer) and re.search(r"\w", answer)
    return answer if is_answer else ""


class _Readers:
    """Both readers' view of one text."""

    def __init__(self, text: str, search: Search) -> None:
        self.text, encoders = text, search.corpus.encoders
        self.reading = encoders.text_reader.read(reader_prompt(text, search.question))
        self.written = trimmed(self.reading.write())
        self.spans = encoders.span_reader.read(search.question, text)
        self.proposals = [self.written, *(trimmed(text[start:end]) for start, end in self.spans.best(3))]

    def span_score(self, answer: str) -> float:
        margins = [self.spans.margin(*found.span()) for found in occurrences(answer, self.text)]
        return max([-12, *(margin - self.spans.best_margin for margin in margins)])

    def text_scores(self, answers: Sequence[str]) -> dict[str, float]:
        answers = list(dict.fromkeys(answers))
        return {a: max(score, -12) for a, score in zip(answers, self.reading.likelihoods(answers), strict=True)}


def find_candidates(question: Question, hits: Sequence[Passage], search: Search) -> list[Candidate]:
    """The first hits are also read together, so that one can explain another."""
    hits, passages = _worth_reading(question, hits, search)
    texts = ["\n".join(hit.in_context for hit in hits[:READ_TOGETHER]), *(p.in_context for p in passages)]
    together, *each = in_parallel(lambda text: _Readers(text, search), texts)
    alone, relevance = dict(zip(passages, each, strict=True)), sentence_relevance(passages, search)
    proposals = {p: [*alone[p].proposals, *together.proposals] for p in passages}
    found = {p: answers for p in passages if (answers := _answers_in(p, proposals[p], relevance, question))}
    if not found:
        return []
    everything = [answer for answers in found.values() for answer in answers]
    jobs = [(together, everything), *((alone[p], list(found[p])) for p in found)]
    text_together, *text_alone = in_parallel(lambda job: job[0].text_scores(job[1]), jobs)
    surroundings, candidates = Surroundings(question, hits, passages, search), []
    for (passage, answers), scores in zip(found.items(), text_alone, strict=True):
        for answer, quote in answers.items():
            votes = Votes(
                text_together=text_together[answer],
                text_alone=scores[answer],
                text_chose_together=answer.lower() == together.written.lower(),
                text_chose_alone=answer.lower() == alone[passage].written.lower(),
                span_alone=alone[passage].span_score(answer),
                span_answerable=max(alone[passage].spans.best_margin, -15),
                span_answerable_together=max(together.spans.best_margin + together.span_score(answer), -15),
            )
            candidates.append(Candidate(answer, quote, votes, surroundings.signs(answer, quote)))
    return candidates


def _worth_reading(question: Question, hits: Sequence[Passage], search: Search) -> tuple[list[Passage], list[Passage]]:
    """The hits that count, and the passages to read one by one."""
    if question.is_nameless:  # a later hit that adds other words is then a distraction, unless the first leads to it
        led_to = [hit for hit in hits[1:2] if search.signals(hit, hits[:1]).linked_and_adds > 0.25]
        hits = list(dict.fromkeys([hits[0], *led_to, *search.most_relevant(2)]))
    relevant = search.most_relevant(READ_ALONE)
    relevant = [p for p in relevant if search.relevance(p) > search.relevance(relevant[0]) - WORTH_READING]
    return list(hits), list(dict.fromkeys([*hits[:READ_TOGETHER], *relevant]))[:READ_ALONE]


def _answers_in(
    passage: Passage, proposals: list[str], relevance: dict[Quote, float], question: Question
) -> dict[str, Quote]:
    """Those that the passage holds, each with its most relevant sentence."""
    ranked = sorted(quotes_of(passage), key=lambda quote: -relevance[quote])
    if not _ASKS_ABOUT_THE_SOURCE.search(question.text):  # a byline's date is not when anything happened
        ranked = [quote for quote in ranked if not SAYS_NOTHING.search(quote.text) and not _is_a_dateline(quote)]
    proposed = [*proposals, *(answer for quote in ranked[:2] for answer in _of_wanted_type(question, quote))]
    return dict(filter(None, (locate(answer, ranked) for answer in proposed if answer)))


def _is_a_dateline(quote: Quote) -> bool:
    """A web page's own date, on a line by itself."""
    published = quote.passage.published if quote.passage.public else None
    is_bare = any(pattern.fullmatch(quote.text) for pattern in DATES)
    return bool(published and is_bare and first_date(quote.text) == published.timetuple()[:3])


def _of_wanted_type(question: Question, quote: Quote) -> list[str]:
    """The readers learnt from encyclopaedias, and seldom pick a manual's heading or a bare value by themselves."""
    if question.wants == "identifier":
        heading = quote.passage.heading.split(" > ")[-1]
        defined = [*IDENTIFIER.findall(heading)[:2], *re.findall(r"^[a-z][\w-]+(?![\w.-])", heading)]
        return [*defined, *IDENTIFIER.findall(quote.text)[:4]]
    if question.wants in ("quantity", "date"):
        return [number[0] for number in NUMBER.finditer(_CROSS_REFERENCE.sub("", quote.text))][:3]
    return []
