"""What speaks for and against a possible short answer. `weights.py` says how much each signal counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nightdesk.research.answer_type import fits
from nightdesk.research.claims import Quote
from nightdesk.research.question import QUALIFIERS, Question
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, terms

IDENTIFIER = re.compile(
    r"(?<![\w.-])(?:--?[A-Za-z][\w-]*|[\\%.$][A-Za-z][\w.]*\w|[\\%][A-Za-z]|[A-Za-z][\w.]+[_.][A-Za-z][\w.]*\w"
    r"|[A-Za-z][a-z]*[a-z][A-Z]\w+|[A-Z]{2,}[a-z]{2}\w+|[A-Z][A-Z\d_]{2,}(?: [A-Z]{2,})*\b|\w+_\w+)"
)
_SAME_SORT = [set(terms(sort)) for sort in ("setting parameter variable option directive", "flag switch option")]


class Votes(NamedTuple):
    """The readers' opinion."""

    text_together: float  # the text reader's log-probability when it reads the best passages together
    text_alone: float  # and when it reads this passage alone
    text_chose_together: float
    text_chose_alone: float
    span_alone: float  # the span reader's logits, against its favourite span
    span_answerable: float  # its favourite span in this passage, against "no answer"
    span_answerable_together: float


class Signs(NamedTuple):
    """What code can tell from where the answer stands."""

    direct_relevance: float  # against the first hit's, if no other hit leads to the passage
    named_by_question: float
    lacks_qualifier: float  # "default" or "maximum" is asked for, and the words around the answer do not say so
    second_hit: float
    off_subject: float
    lacks_identifier: float  # the question names one, and this sentence and its heading do not
    wrong_type: float
    is_identifier: float
    is_labelled: float  # "the parameter x" for "which setting"
    is_commonplace: float  # an identifier that the sources use everywhere
    repeats_question: float


class Surroundings:
    """The question, and the passages that were read for it."""

    def __init__(self, question: Question, hits: Sequence[Passage], read: Sequence[Passage], search: Search) -> None:
        self.question, self.hits, self.search = question, hits, search
        subjects = set(terms(" ".join(names(question.without_first_capital))))
        self._on_subject = {passage for passage in read if subjects.intersection(terms(passage.in_context))}
        self._identifiers = {term for word in IDENTIFIER.findall(question.text) for term in terms(word)}
        sort = set(terms(question.sort_of_identifier))
        self._labels = sort.union(*(same for same in _SAME_SORT if same & sort))

    def signs(self, answer: str, quote: Quote) -> Signs:
        question, search, passage, own = self.question, self.search, quote.passage, set(terms(answer))
        link = max((search.link(passage, other) for other in self.hits[:2] if other != passage), default=0)
        wants_identifier = question.wants == "identifier"
        rarity = max(map(search.corpus.rarity, own), default=0) / search.corpus.rarity("")
        return Signs(
            direct_relevance=(1 - link) * (search.relevance(passage) - search.relevance(self.hits[0])),
            named_by_question=search.signals(passage, []).named_by_question,
            lacks_qualifier=sum(
                not QUALIFIERS[kind].search(_around(answer, quote.text, 8)) for kind in question.qualifiers
            ),
            second_hit=passage in self.hits[1:2] and not question.is_nameless,
            off_subject=(1 - link) * bool(self._on_subject and passage not in self._on_subject),
            lacks_identifier=not self._identifiers.issubset(terms(quote.in_context)),
            wrong_type=not fits(question, answer, quote.text),
            is_identifier=wants_identifier and bool(IDENTIFIER.fullmatch(answer)),
            is_labelled=not self._labels.isdisjoint(terms(_around(answer, quote.text, 2))),
            is_commonplace=wants_identifier * max(0.6 - rarity, 0),
            repeats_question=len(own.intersection(terms(search.question))) / len(own) if own else 0,
        )


def occurrences(answer: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"(?<!\w)(?<!\d[.,]){re.escape(answer)}(?!\w|[.,]\d)", text, re.IGNORECASE)


def _around(answer: str, sentence: str, reach: int) -> str:
    if found := next(occurrences(answer, sentence), None):
        return " ".join([*sentence[: found.start()].split()[-reach:], *sentence[found.end() :].split()[:reach]])
    return ""
