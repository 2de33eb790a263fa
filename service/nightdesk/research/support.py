"""The chain of sentences that leads from a question to the sentence that answers it."""

from collections.abc import Sequence

from nightdesk.research.claims import Quote, quotes_of
from nightdesk_memory.keyword_index import name_keys
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import mention_keys, name_key, names, terms

LEAST_GAIN = 0.08  # of the question's words; a sentence that adds less is not worth the reader's time


def supporting_quotes(quote: Quote, hits: Sequence[Passage], search: Search) -> list[Quote]:
    """In reading order, with the answer's sentence last."""
    chosen = [quote]

    def gain(quotes: Sequence[Quote]) -> float:
        known = " ".join(q.in_context for q in chosen)
        return search.coverage(" ".join([known, *(q.in_context for q in quotes)])) - search.coverage(known)

    for hit in hits[:3]:
        link = _link(quote, hit, search) if hit != quote.passage else []
        if link and gain(quotes_of(hit)) > LEAST_GAIN:
            chosen += [q for q in link if q not in chosen]
    others = [q for passage in dict.fromkeys(q.passage for q in chosen) for q in quotes_of(passage)]
    for _ in range(2):
        if gain([best := max(others, key=lambda other: gain([other]))]) > LEAST_GAIN:
            chosen.append(best)
    return sorted(chosen, key=lambda q: (q == quote, q.passage == quote.passage, q.passage.id, q.start))


def _link(quote: Quote, hit: Passage, search: Search) -> list[Quote]:
    """Sentences that tie a hit to the answer: one names what the other is about, or both name the same thing."""

    def telling(keys: list[str]) -> set[str]:
        return {key for key in keys if search.rarest([key]) > 0.3}

    own = telling([*name_keys(quote.passage), name_key(quote.passage.title)])
    shared = telling([name_key(n) for n in names(quote.text) if not search.wanted.keys() >= set(terms(n))])
    theirs = telling(name_keys(hit)) - own
    sentences = quotes_of(hit)
    if naming := [q for q in sentences if not own.isdisjoint(mention_keys(q.text))]:
        return naming[:1]
    if naming := [q for q in [quote, *quotes_of(quote.passage)] if not theirs.isdisjoint(mention_keys(q.text))]:
        return [naming[0], max(sentences, key=lambda q: search.coverage(q.text))]
    is_sibling = hit.document == quote.passage.document
    return [] if is_sibling else [q for q in sentences if not shared.isdisjoint(map(name_key, names(q.text)))][:1]
