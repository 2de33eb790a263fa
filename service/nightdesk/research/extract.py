"""Picks the sentences that bear on a question or topic."""

import re
from collections.abc import Sequence

from nightdesk.research.claims import Quote, quotes_of
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import terms

SAYS_NOTHING = re.compile(
    r"(?i)\?$|^(?:page )?last (?:updated|modified|edited)\b.{,50}$|^see (?:also|the|section)\b"
    r"|^by [^.]{,60}\b(?:19|20)\d\d$"
)


class Said:
    """Keeps a text from saying anything twice."""

    def __init__(self) -> None:
        self._earlier: list[set[str]] = []

    def lacks(self, sentence: str) -> bool:
        own = set(terms(sentence))
        figures = {term for term in own if term[:1].isdigit()}
        return len(own) > 1 and all(len(own & old) < 0.8 * len(own) or figures - old for old in self._earlier)

    def add(self, sentence: str) -> None:
        self._earlier.append(set(terms(sentence)))


def sentence_relevance(passages: Sequence[Passage], search: Search) -> dict[Quote, float]:
    """The ranker's logit for each sentence, in the passages' order."""
    quotes = [quote for passage in passages for quote in quotes_of(passage)]
    return dict(zip(quotes, search.ranker.score(search.question, [q.in_context for q in quotes]), strict=True))


def ranked_quotes(passages: Sequence[Passage], search: Search) -> dict[Quote, float]:
    """Best first, with their scores."""
    mixed, best = {}, dict.fromkeys(passages, -99.0)
    for quote, score in sentence_relevance(passages, search).items():
        best[quote.passage] = max(best[quote.passage], score)
        # What follows a good sentence often explains it without the question's words; what comes before seldom does.
        mixed[quote] = search.relevance(quote.passage) / 2 + 0.3 * best[quote.passage] + 0.2 * score
    return dict(sorted(mixed.items(), key=lambda item: -item[1]))


def pick(ranked: dict[Quote, float], characters: int, margin: float) -> list[Quote]:
    """Those within `margin` of the best that fit and say something new, in their sources' order."""
    chosen: list[Quote] = []
    said = Said()
    least = max(ranked.values(), default=0) - margin
    for quote in (quote for quote, score in ranked.items() if score >= least):
        is_new = said.lacks(quote.text)
        if is_new and not SAYS_NOTHING.search(quote.text) and (len(quote.text) <= characters or not chosen):
            chosen.append(quote)
            said.add(quote.text)
            characters -= len(quote.text)
            if characters < 80:
                break
    documents = [quote.passage.document for quote in chosen]
    return sorted(chosen, key=lambda q: (documents.index(q.passage.document), q.passage.id, q.start))
