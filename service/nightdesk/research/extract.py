"""Picks the sentences that bear on a question or topic."""

from collections.abc import Iterable, Sequence

from nightdesk.research.claims import Quote, quotes_of
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import terms

PASSAGE_SHARE = 0.6  # a sentence often explains its neighbours without repeating the question's words


def ranked_quotes(passages: Sequence[Passage], search: Search) -> dict[Quote, float]:
    """Best first, with their scores."""
    quotes = [quote for passage in passages for quote in quotes_of(passage)]
    scores = search.ranker.score(search.question, [quote.in_context for quote in quotes])
    mixed = {
        quote: PASSAGE_SHARE * search.relevance(quote.passage) + (1 - PASSAGE_SHARE) * score
        for quote, score in zip(quotes, scores, strict=True)
    }
    return dict(sorted(mixed.items(), key=lambda item: -item[1]))


def pick(ranked: Iterable[Quote], characters: int, said: Iterable[str] = ()) -> list[Quote]:
    """As many as fit, without saying anything twice; passage by passage, each in its own order."""
    chosen: list[Quote] = []
    earlier = [set(terms(text)) for text in said]
    for quote in ranked:
        own = set(terms(quote.text))
        is_new = len(own) > 1 and all(len(own & other) < 0.8 * len(own) for other in earlier)
        if is_new and not quote.text.endswith("?") and (len(quote.text) <= characters or not chosen):
            chosen.append(quote)
            earlier.append(own)
            characters -= len(quote.text)
            if characters < 80:
                break
    documents = [quote.passage.document for quote in chosen]
    return sorted(chosen, key=lambda q: (documents.index(q.passage.document), q.passage.id, q.start))
