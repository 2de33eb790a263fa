"""What one run may search: some collections of the library, some fetched pages, or both."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from nightdesk_memory.encoders import Encoders
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.keyword_index import KeywordIndex
from nightdesk_memory.library import WEB
from nightdesk_memory.passage import Passage, first_id, load_passages, load_range
from nightdesk_memory.text import is_english, mention_keys

FEW_PAGE_PASSAGES = 60  # up to here every fetched passage is worth ranking


class Taping(Protocol):
    """Gives what `work` gives, which is plain JSON. It may record that, or know it from a record."""

    def __call__[T](self, name: str, arguments: object, work: Callable[[], T]) -> T: ...


def untaped[T](name: str, arguments: object, work: Callable[[], T]) -> T:
    return work()


def fuse(rankings: Iterable[Sequence[int]]) -> list[int]:
    """Reciprocal rank fusion."""
    scores: dict[int, float] = {}
    for ranking in rankings:
        for place, item in enumerate(ranking):
            scores[item] = scores.get(item, 0) + 1 / (10 + place)
    return sorted(scores, key=lambda item: -scores[item])


class Corpus:
    def __init__(
        self, indexes: Indexes, encoders: Encoders, collections: Sequence[str], tape: Taping = untaped
    ) -> None:
        self.indexes, self.encoders, self.collections = indexes, encoders, list(collections)
        self._tape = tape
        self.page_versions: list[int] = []
        self.newer_than: int | None = None  # the library's latest version when this was last asked
        self.left_out: set[str] = set()  # documents that are no evidence
        self.notes: set[int] = set()  # the versions that are the owner's word
        self._page_passages: list[int] = []
        self._page_index: KeywordIndex | None = None
        self._frequencies: dict[str, int] = {}

    def add_pages(self, version_ids: Iterable[int]) -> None:
        new = [version for version in dict.fromkeys(version_ids) if version not in self.page_versions]
        if not new:
            return
        if self._page_index is None:
            self._page_index = KeywordIndex()
        for version in new:
            passages = load_range(self.indexes.database, first_id(version))
            self._page_index.add(WEB, passages)
            self._page_passages += [passage.id for passage in passages]
        self._page_index.commit()
        self.page_versions += new
        self._frequencies.clear()

    def standing(self, passage: Passage) -> int:
        """Where sources differ and their dates do not decide, the higher wins."""
        is_news = self.newer_than is not None and passage.version_id > self.newer_than and not passage.public
        return 2 if passage.version_id in self.notes else int(is_news)

    def elsewhere(self, query: str, limit: int, document: str) -> list[Passage]:
        """The nearest passages that are not in this document."""
        for count in (2 * limit, 16 * limit, 128 * limit):
            found = self.candidates(query, count)
            others = [passage for passage in found if passage.document != document]
            if len(others) >= limit or len(found) < count:
                break
        return others[:limit]

    def candidates(self, query: str, limit: int) -> list[Passage]:
        """Up to `limit` from the library, by keyword and by meaning, and the likeliest from the pages."""
        ids = [*self._tape("candidates", [query, limit], lambda: self._fused(query, limit))] if self.collections else []
        if self._page_index is not None:
            matching = self._page_index.search(query, [WEB], limit * 3 // 2)
            ids += list(dict.fromkeys(matching + self._page_passages))[: min(2 * limit, FEW_PAGE_PASSAGES)]
        return self.load(ids)

    def _fused(self, query: str, limit: int) -> list[int]:
        by_keyword = self.indexes.keywords.search(query, self.collections, limit)
        # The embedder knows English. Elsewhere it still matches names, so it adds a few and displaces none.
        count = limit if is_english(query) else limit // 4
        return fuse([by_keyword, *self._by_meaning(query, count)])[: limit if count == limit else None]

    def _by_meaning(self, query: str, limit: int) -> Iterator[list[int]]:
        """While the library is embedded anew, the new index knows little more than the latest documents."""
        for encoder, index in self.indexes.vectors.items():
            if self.encoders.has(encoder):
                yield index.search(self.encoders.embedder_named(encoder).embed([query])[0], self.collections, limit)
                limit = max(limit // 4, 1)

    def by_keyword(self, query: str, limit: int) -> list[Passage]:
        return self.load(
            self._from_both("keyword", [query, limit], lambda index, scope: index.search(query, scope, limit))
        )

    def mentioned(self, text: str, limit: int) -> list[Passage]:
        """The passages that introduce something which the text names."""
        keys = mention_keys(text)
        return self.load(
            self._from_both("mention", [text, limit], lambda index, scope: index.named(keys, scope, limit))
        )

    def load(self, ids: Iterable[int]) -> list[Passage]:
        return [p for p in load_passages(self.indexes.database, ids) if p.document not in self.left_out]

    def frequency(self, term: str) -> int:
        if term not in self._frequencies:
            self._frequencies[term] = sum(
                self._from_both("frequency", term, lambda index, scope: [index.frequency(term, scope)])
            )
        return self._frequencies[term]

    def rarity(self, term: str) -> float:
        """Inverse document frequency."""
        size = self._library_size + len(self._page_passages)
        return math.log((size + 10) / (self.frequency(term) + 1))

    @cached_property
    def _library_size(self) -> int:
        return self._tape("size", None, lambda: len(self.indexes.keywords)) if self.collections else 0

    def _from_both(
        self, name: str, arguments: object, look: Callable[[KeywordIndex, list[str]], list[int]]
    ) -> list[int]:
        """From the library's keyword index, and then from that of the pages."""
        library = (
            self._tape(name, arguments, lambda: look(self.indexes.keywords, self.collections))
            if self.collections
            else []
        )
        return library + ([] if self._page_index is None else look(self._page_index, [WEB]))
