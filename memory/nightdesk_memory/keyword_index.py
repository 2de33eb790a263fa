"""BM25 over passages, and their lookup by title or heading."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from nightdesk_memory.passage import Passage
from nightdesk_memory.text import name_key, terms

MOST_QUERY_TERMS = 128


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", fast=True)
    builder.add_integer_field("version", indexed=True)
    for field in ("collection", "name"):
        builder.add_text_field(field, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    return builder.build()


SCHEMA = _schema()


def name_keys(passage: Passage) -> list[str]:
    """What a passage introduces: its document's title or its section's heading."""
    titles = [passage.title] * passage.opens_document + [passage.heading.split(" > ")[-1]] * passage.opens_section
    keys = [name_key(part) for title in titles for part in (title, title.split(",")[0])]
    return [key for key in dict.fromkeys(keys) if key]


class KeywordIndex:
    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, the index lives in memory."""
        self._index = tantivy.Index(SCHEMA, str(folder) if folder else None)
        self._index.config_reader("manual")
        self._writer = self._index.writer(heap_size=32_000_000, num_threads=1)

    def add(self, collection: str, passages: Iterable[Passage]) -> None:
        for passage in passages:
            document = tantivy.Document(collection=collection, name=name_keys(passage))
            document.add_integer("id", passage.id)
            document.add_integer("version", passage.version_id)
            document.add_text("terms", " ".join(terms(f"{passage.context} {passage.in_context}")))
            self._writer.add_document(document)

    def remove(self, version_id: int) -> None:
        self._writer.delete_documents_by_query(Query.term_query(SCHEMA, "version", version_id))

    def commit(self) -> None:
        self._writer.commit()
        self._index.reload()

    def close(self) -> None:
        self._writer.wait_merging_threads()

    def __len__(self) -> int:
        return self._index.searcher().num_docs

    def search(self, query: str, collections: Sequence[str], limit: int) -> list[int]:
        # Terms are built, never parsed, so no character of a question is query syntax.
        wanted = list(dict.fromkeys(terms(query)))[:MOST_QUERY_TERMS]
        return self._ids(Query.boolean_query([(Occur.Should, _term(term)) for term in wanted]), collections, limit)

    def named(self, keys: Sequence[str], collections: Sequence[str], limit: int) -> list[int]:
        """Rare names first."""
        queries = [(Occur.Should, Query.term_query(SCHEMA, "name", key, "basic")) for key in keys]
        return self._ids(Query.boolean_query(queries), collections, limit)

    def frequency(self, term: str, collections: Sequence[str]) -> int:
        count: int = self._index.searcher().search(_within(_term(term), collections), 1).count  # type: ignore[attr-defined]
        return count

    def _ids(self, query: Query, collections: Sequence[str], limit: int) -> list[int]:
        searcher = self._index.searcher()
        hits = searcher.search(_within(query, collections), limit, count=False).hits
        return [int(i) for i in searcher.fast_field_values("id", [address for _, address in hits]) if i is not None]


def _term(term: str) -> Query:
    return Query.term_query(SCHEMA, "terms", term, "freq")


def _within(query: Query, collections: Sequence[str]) -> Query:
    scope = Query.const_score_query(Query.term_set_query(SCHEMA, "collection", collections), 0)
    return Query.boolean_query([(Occur.Must, query), (Occur.Must, scope)])
