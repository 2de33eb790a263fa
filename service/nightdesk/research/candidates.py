"""Possible short answers, and what each reader thinks of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nightdesk.research.answer_type import fits
from nightdesk.research.claims import Quote, quotes_of
from nightdesk.research.extract import SAYS_NOTHING, sentence_relevance
from nightdesk.research.question import QUALIFIERS, Question
from nightdesk.research.values import NUMBER
from nightdesk_memory.encoders.network import in_parallel
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, terms

READ_TOGETHER = 3
READ_ALONE = 6
WORTH_READING = 6.0  # logits below the most relevant passage
LONGEST_ANSWER = 120
_ASKS_ABOUT_THE_SOURCE = re.compile(r"(?i)\b(?:publish\w+|updated|modified|wr[io]t+en?|author|article|page)\b")
IDENTIFIER = re.compile(
    r"(?<![\w.-])(?:--?[A-Za-z][\w-]*|[\\%.$][A-Za-z][\w.]*\w|[\\%][A-Za-z]|[A-Za-z][\w.]+[_.][A-Za-z][\w.]*\w"
    r"|[A-Za-z][a-z]*[a-z][A-Z]\w+|[A-Z]{2,}[a-z]{2}\w+|[A-Z][A-Z\d_]{2,}(?: [A-Z]{2,})*\b|\w+_\w+)"
)


class Signals(NamedTuple):
    text_together: float  # the text reader's log-probability when it reads the best passages together
    text_alone: float  # and when it reads this passage alone
    text_chose_together: float
    text_chose_alone: float
    span_alone: float  # the span reader's logits, against its favourite span
    span_answerable: float  # its favourite span in this passage, against "no answer"
    span_answerable_together: float
    direct_relevance: float  # against the first hit's, if no other hit leads to the passage
    named_by_question: float
    keyword_relevance: float  # against the best passage's, if the question names nothing that hops could start from
    lacks_qualifier: float  # "default" or "maximum" is asked for, and the words around the answer do not say so
    second_hit: float
    off_subject: float
    lacks_identifier: float  # the question names one, and this sentence and its heading do not
    wrong_type: float
    is_identifier: float
    repeats_question: float


@dataclass
class Candidate:
    text: str
    quote: Quote
    signals: Signals

    @property
    def passage(self) -> Passage:
        return self.quote.passage


def reader_prompt(context: str, question: str) -> str:
    return f"{context}\n\nQuestion: {question}\nAnswer:"


def occurrences(answer: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"(?<!\w)(?<!\d[.,]){re.escape(answer)}(?!\w|[.,]\d)", text, re.IGNORECASE)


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
    is_nameless = not any(" " in name for name in names(question.without_first_capital))
    if is_nameless:  # then a later hit that adds other words is mostly a distraction, unless the first leads to it
        led_to = [hit for hit in hits[1:2] if search.signals(hit, hits[:1]).linked_and_adds > 0.25]
        hits = list(dict.fromkeys([hits[0], *led_to, *search.most_relevant(2)]))
    relevant = search.most_relevant(READ_ALONE)
    relevant = [p for p in relevant if search.relevance(p) > search.relevance(relevant[0]) - WORTH_READING]
    passages = list(dict.fromkeys([*hits[:READ_TOGETHER], *relevant]))[:READ_ALONE]
    texts = ["\n".join(hit.in_context for hit in hits[:READ_TOGETHER]), *(p.in_context for p in passages)]
    together, *each = in_parallel(lambda text: _Readers(text, search), texts)
    alone = dict(zip(passages, each, strict=True))
    relevance = sentence_relevance(passages, search)

    found: dict[Passage, dict[str, Quote]] = {}
    for passage, readers in alone.items():
        ranked = sorted(quotes_of(passage), key=lambda quote: -relevance[quote])
        if not _ASKS_ABOUT_THE_SOURCE.search(question.text):  # a byline's date is not when anything happened
            ranked = [quote for quote in ranked if not SAYS_NOTHING.search(quote.text)]
        proposed = [
            *readers.proposals,
            *together.proposals,
            *(a for q in ranked[:2] for a in _of_wanted_type(question, q)),
        ]
        if located := dict(filter(None, (locate(answer, ranked) for answer in proposed if answer))):
            found[passage] = located
    if not found:
        return []
    jobs = [
        (together, [a for answers in found.values() for a in answers]),
        *((alone[p], list(found[p])) for p in found),
    ]
    text_together, *text_alone = in_parallel(lambda job: job[0].text_scores(job[1]), jobs)

    asked = set(terms(search.question))
    subjects = set(terms(" ".join(names(question.without_first_capital))))
    on_subject = [p for p in passages if subjects.intersection(terms(p.in_context))]
    identifiers = {term for word in IDENTIFIER.findall(question.text) for term in terms(word)}
    best_relevance = max(map(search.relevance, passages))
    candidates = []
    for (passage, answers), scores in zip(found.items(), text_alone, strict=True):
        link = max((search.link(passage, other) for other in hits[:2] if other != passage), default=0)
        for answer, quote in answers.items():
            own = set(terms(answer))
            signals = Signals(
                text_together=text_together[answer],
                text_alone=scores[answer],
                text_chose_together=answer.lower() == together.written.lower(),
                text_chose_alone=answer.lower() == alone[passage].written.lower(),
                span_alone=alone[passage].span_score(answer),
                span_answerable=max(alone[passage].spans.best_margin, -15),
                span_answerable_together=max(together.spans.best_margin + together.span_score(answer), -15),
                direct_relevance=(1 - link) * (search.relevance(passage) - search.relevance(hits[0])),
                named_by_question=search.signals(passage, []).named_by_question,
                keyword_relevance=is_nameless * (search.relevance(passage) - best_relevance),
                lacks_qualifier=sum(
                    not QUALIFIERS[kind].search(_around(answer, quote.text)) for kind in question.qualifiers
                ),
                second_hit=passage in hits[1:2] and not is_nameless,
                off_subject=(1 - link) * bool(on_subject and passage not in on_subject),
                lacks_identifier=not identifiers.issubset(terms(quote.in_context)),
                wrong_type=not fits(question, answer, quote.text),
                is_identifier=question.wants == "identifier" and bool(IDENTIFIER.fullmatch(answer)),
                repeats_question=len(own & asked) / len(own) if own else 0,
            )
            candidates.append(Candidate(answer, quote, signals))
    return candidates


def _around(answer: str, sentence: str) -> str:
    found = next(occurrences(answer, sentence), None)
    return " ".join([*sentence[: found.start()].split()[-8:], *sentence[found.end() :].split()[:8]]) if found else ""


def _of_wanted_type(question: Question, quote: Quote) -> list[str]:
    """The readers learnt from encyclopaedias, and seldom pick a manual's heading or a bare value by themselves."""
    if question.wants == "identifier":
        heading = quote.passage.heading.split(" > ")[-1]
        return [
            *IDENTIFIER.findall(heading)[:2],
            *re.findall(r"^[a-z][\w-]+", heading),
            *IDENTIFIER.findall(quote.text)[:4],
        ]
    if question.wants in ("quantity", "date"):
        return [number[0] for number in NUMBER.finditer(quote.text)][:3]
    return []
