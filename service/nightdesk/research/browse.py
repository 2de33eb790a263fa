"""Gathers pages for a question: search, read, then search again and follow a site's links for what is missing.

It sees public pages only, so whatever it sends out derives from them and from the user's request.
"""

import asyncio
from collections.abc import Sequence
from urllib.parse import urlsplit

from nightdesk.errors import SearchUnavailable
from nightdesk.research.question import Question
from nightdesk.research.tools import Tools
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.passage import Passage
from nightdesk_memory.search import Search
from nightdesk_memory.text import names, terms

FIRST_RESULTS = 8
LATER_RESULTS = 3
MOST_LINKS = 4


def browse(text: str, corpus: Corpus, tools: Tools, trail: Trail) -> bool:
    """Adds pages to the corpus. False means that the web could not be searched or read, and the trail says why."""
    visit = _Visit(corpus, tools, trail)
    try:
        visit.read(visit.search([text], FIRST_RESULTS))
    except SearchUnavailable as error:
        trail.notice(str(error))
        return False
    if corpus.page_versions:
        search = Search(corpus, text)
        best = [hit.passage for hit in search.find(2)]
        trail.read(best)
        try:
            found = visit.search(_follow_up_queries(Question(text), search, best), LATER_RESULTS)
        except SearchUnavailable as error:
            trail.notice(str(error))
            found = []
        visit.read([*found, *_promising_links(search, best, visit, tools)])
    if visit.unread:
        causes = "; ".join(f"{url} ({cause})" for url, cause in list(visit.unread.items())[:3])
        trail.notice(f"Could not read {len(visit.unread)} of {len(visit.tried)} pages: {causes}.")
    return bool(corpus.page_versions) or not visit.unread


class _Visit:
    def __init__(self, corpus: Corpus, tools: Tools, trail: Trail) -> None:
        self.corpus, self.web, self.trail = corpus, tools.web, trail
        self.tried: set[str] = set()
        self.unread: dict[str, str] = {}

    def search(self, queries: Sequence[str], limit: int) -> list[str]:
        async def together() -> list[list[str]]:
            return await asyncio.gather(*(self.web.searxng.search(query, self.trail) for query in queries))

        return [url for urls in self.trail.wait_for(together()) for url in urls[:limit]]

    def read(self, urls: Sequence[str]) -> None:
        new = [url for url in dict.fromkeys(urls) if url not in self.tried]
        self.tried.update(new)
        results = self.trail.wait_for(self.web.read(new, self.trail))
        self.corpus.add_pages(result for result in results.values() if isinstance(result, int))
        self.unread |= {url: result for url, result in results.items() if isinstance(result, str)}


def _follow_up_queries(question: Question, search: Search, best: Sequence[Passage]) -> list[str]:
    """What the best pages lead to, and any name in the question that no page is about yet."""
    queries = [search.next_query(best[: count + 1]) for count in range(len(best))]
    titles = [set(terms(passage.title)) for passage in search.most_relevant(10)]
    asked = [name for name in names(question.text[:1000]) if not any(title >= set(terms(name)) for title in titles)]
    return [query for query in dict.fromkeys([*queries, *asked[:2]]) if query.strip()]


def _promising_links(search: Search, best: Sequence[Passage], visit: _Visit, tools: Tools) -> list[str]:
    links: dict[str, str] = {}
    for passage in dict.fromkeys([*best, *search.most_relevant(3)]):
        links |= tools.library.links(passage.version_id)
    labels = {url: f"{label} {urlsplit(url).path}" for url, label in links.items() if url not in visit.tried}
    if not labels:
        return []
    vectors = tools.encoders.embedder.embed([search.question, *labels.values()])
    closeness = dict(zip(labels, vectors[1:] @ vectors[0], strict=True))
    return sorted(labels, key=lambda url: -closeness[url])[:MOST_LINKS]
