"""Gathers pages for a question: search, read, then search again and follow a site's links for what is missing.

It sees public pages only, so whatever it sends out derives from them and from the user's request.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import batched
from urllib.parse import urlsplit

from nightdesk.errors import Gone, SearchUnavailable
from nightdesk.research.english import proper_names
from nightdesk.research.question import Question
from nightdesk.research.tools import Tools
from nightdesk.sources.web import AT_ONCE
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.passage import Passage, first_id
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, terms, words

FIRST_RESULTS = 8
LATER_RESULTS = 3
MOST_LINKS = 4
SEARCHES_AT_ONCE = 4  # as many as SearXNG has threads


def browse(text: str, visit: Visit, proven: Sequence[str] = ()) -> None:
    visit.read(visit.search([text, *proven], FIRST_RESULTS) or visit.search(_fewer_words(text), FIRST_RESULTS))
    if not visit.corpus.page_versions:
        return
    search = Search(visit.corpus, text)
    best = [hit.passage for hit in search.find(2)]
    visit.trail.read(best)
    try:
        found = visit.search(_follow_up_queries(Question(text), search, best), LATER_RESULTS)
    except SearchUnavailable as error:
        visit.trail.notice(str(error))
        found = []
    linking = [passage.version_id for passage in [*best, *search.most_relevant(3)]]
    visit.read([*found, *visit.follow_links(linking, [search.question], MOST_LINKS)])


class Visit:
    def __init__(self, corpus: Corpus, tools: Tools, trail: Trail) -> None:
        self.corpus, self.web, self.trail = corpus, tools.web, trail
        firsts = corpus.load(map(first_id, corpus.page_versions))
        self.tried = {first.source for first in firsts}
        self.unread: dict[str, str] = {}
        self.gone: list[str] = []
        self.queries: dict[str, list[str]] = {}  # each with the addresses that were taken from it
        self.avoided: set[str] = set()  # further searches that have never paid off
        self.is_dead: Callable[[str], bool] = lambda url: False

    def search(self, queries: Sequence[str], limit: int) -> list[str]:
        """A query that this run has already sent is not sent again."""
        self.search_again({query: limit for query in queries if query not in self.queries})
        return [url for query in queries for url in self.queries[query]]

    def search_again(self, limits: dict[str, int]) -> list[str]:
        for queries in map(list, batched(limits, SEARCHES_AT_ONCE, strict=False)):
            for query, urls in zip(
                queries, self.trail.tape("search", queries, partial(self._search, queries)), strict=True
            ):
                self.queries[query] = [url for url in urls if not self.is_dead(url)][: limits[query]]
        return [url for query in limits for url in self.queries[query]]

    def read(self, urls: Sequence[str]) -> None:
        new = [url for url in dict.fromkeys(urls) if url not in self.tried and not self.is_dead(url)]
        self.tried.update(new)
        for some in map(list, batched(new, AT_ONCE, strict=False)):  # what has been read is kept if the time runs out
            versions, unread, gone = self.trail.tape("pages", some, partial(self._read, some))
            self.corpus.add_pages(versions)
            self.unread |= unread
            self.gone += gone

    def _search(self, queries: Sequence[str]) -> list[list[str]]:
        async def together() -> list[list[str]]:
            return await asyncio.gather(*(self.web.searxng.search(query, self.trail) for query in queries))

        return self.trail.wait_for(together())

    def _read(self, urls: Sequence[str]) -> tuple[list[int], dict[str, str], list[str]]:
        results = self.trail.wait_for(self.web.read(urls, self.trail))
        return (
            [result for result in results.values() if isinstance(result, int)],
            {url: str(result) for url, result in results.items() if not isinstance(result, int)},
            [url for url, result in results.items() if isinstance(result, Gone)],
        )

    def follow_links(self, versions: Iterable[int], wanted: Sequence[str], limit: int) -> list[str]:
        """The untried links of these pages that come nearest to any of the wanted texts."""
        links = {url: label for version in versions for url, label in self.web.library.links(version).items()}
        labels = {url: f"{label} {urlsplit(url).path}" for url, label in links.items() if url not in self.tried}
        if not labels:
            return []
        vectors = self.corpus.encoders.embedder.embed_again([*wanted, *labels.values()])
        closeness = (vectors[len(wanted) :] @ vectors[: len(wanted)].T).max(axis=1)
        return [url for _, url in sorted(zip(-closeness, labels, strict=True))[:limit]]

    def conclude(self) -> bool:
        """Whether the web could be read at all."""
        if self.unread:
            causes = "; ".join(f"{url} ({cause})" for url, cause in list(self.unread.items())[:3])
            self.trail.notice(f"Could not read {len(self.unread)} of {len(self.tried)} pages: {causes}.")
        return bool(self.corpus.page_versions) or not self.unread


def _fewer_words(text: str) -> list[str]:
    """A wiki's search wants every word of the query on one page."""
    telling = [word for word in words(text[:300]) if terms(word)]
    return list(dict.fromkeys(filter(None, [*proper_names(text[:300])[:2], " ".join(telling)])))


def _follow_up_queries(question: Question, search: Search, best: Sequence[Passage]) -> list[str]:
    """What the best pages lead to, and any name in the question that no page is about yet."""
    queries = [search.next_query(best[: count + 1]) for count in range(len(best))]
    titles = [set(terms(passage.title)) for passage in search.most_relevant(10)]
    asked = [name for name in names(question.text[:1000]) if not any(title >= set(terms(name)) for title in titles)]
    return [query for query in dict.fromkeys([*queries, *asked[:2]]) if query.strip()]
