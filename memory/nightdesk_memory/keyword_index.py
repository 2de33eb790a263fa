"""BM25 over passages, and their lookup by title or heading."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from nightdesk_memory.passage import Passage
from nightdesk_memory.text import name_key, terms

MOST_QUERY_TERMS = 128
COMMON = 20_000  # passages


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
        self._sizes: dict[frozenset[str], int] = {}

    def add(self, collection: str, passages: Iterable[Passage]) -> None:
        for passage in passages:
            document = tantivy.Document(collection=collection, name=list(map(_hashed, name_keys(passage))))
            document.add_integer("id", passage.id)
            document.add_integer("version", passage.version_id)
            document.add_text("terms", " ".join(map(_hashed, terms(f"{passage.context} {passage.in_context}"))))
            self._writer.add_document(document)

    def remove(self, version_id: int) -> None:
        self._writer.delete_documents_by_query(Query.term_query(SCHEMA, "version", version_id))

    def commit(self) -> None:
        self._writer.commit()
        self._index.reload()
        self._sizes = {}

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
        queries = [(Occur.Should, Query.term_query(SCHEMA, "name", _hashed(key), "basic")) for key in keys]
        return self._ids(Query.boolean_query(queries), collections, limit)

    def frequency(self, term: str, collections: Sequence[str]) -> int:
        """Exact for a rare term. To count a common one would take longer than to search for it."""
        everywhere = self._index.searcher().doc_freq("terms", _hashed(term))
        if everywhere > COMMON:
            return max(1, everywhere * self._size(collections) // max(len(self), 1))
        return everywhere and self._count(self._within(_term(term), collections))

    def _size(self, collections: Sequence[str]) -> int:
        sizes, key = self._sizes, frozenset(collections)
        if key not in sizes:
            sizes[key] = self._count(_in_collections(collections))
        return sizes[key]

    def _count(self, query: Query) -> int:
        count: int = self._index.searcher().search(query, 1).count  # type: ignore[attr-defined]
        return count

    def _within(self, query: Query, collections: Sequence[str]) -> Query:
        """Without a filter, tantivy can skip the passages that cannot reach the top."""
        if self._size(collections) == len(self):
            return query
        scope = Query.const_score_query(_in_collections(collections), 0)
        return Query.boolean_query([(Occur.Must, query), (Occur.Must, scope)])

    def _ids(self, query: Query, collections: Sequence[str], limit: int) -> list[int]:
        searcher = self._index.searcher()
        hits = searcher.search(self._within(query, collections), limit, count=False).hits
        return [int(i) for i in searcher.fast_field_values("id", [address for _, address in hits]) if i is not None]


def _term(term: str) -> Query:
    return Query.term_query(SCHEMA, "terms", _hashed(term), "freq")


def _in_collections(collections: Sequence[str]) -> Query:
    names = [Query.term_query(SCHEMA, "collection", name, "basic") for name in collections]
    return Query.boolean_query([(Occur.Should, name) for name in names])


@lru_cache(maxsize=2**16)
def _hashed(term: str) -> str:
    """tantivy keeps a deleted document's terms until it merges their segment, so it is never given a word."""
    return hashlib.blake2s(term.encode(errors="replace"), digest_size=6).hexdigest()


def verify_files(folder: Path) -> None:
    """Raises if a segment's file is missing or fails its checksum, which tantivy itself would find only by crashing."""
    for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
        stem = segment["segment_id"].replace("-", "")
        deleted = [f"{segment['deletes']['opstamp']}.del"] if segment.get("deletes") else []
        for ending in ["idx", "term", "fast", "fieldnorm", "pos", "store", *deleted]:
            data = memoryview((folder / f"{stem}.{ending}").read_bytes())
            footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
            if json.loads(bytes(data[footer:-8]))["crc"] != zlib.crc32(data[:footer]):
                raise ValueError(f"{stem}.{ending} fails its checksum")
