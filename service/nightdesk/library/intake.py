"""Reads files into the library, and deletes documents with all that derives from them."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import NamedTuple

import sqlalchemy as sa

from nightdesk.errors import Conflict, InvalidInput, Unreadable
from nightdesk.sources.formats import LARGEST_FILE, READERS, suffix_of
from nightdesk.sources.parsers import AT_ONCE, Parsers
from nightdesk_memory.embedding import Embedding
from nightdesk_memory.library import UNINDEXED, Document, Library, Upload

_COLLECTION_NAME = re.compile(r"\w[\w .-]{0,99}")
BATCH_FILES, BATCH_BYTES = 100, 32 * 2**20  # stored in one transaction
LARGEST_DATA = 20 * 2**20  # a file of this size or less is also kept as it is, for tasks to parse
Eraser = Callable[[sa.Connection, str], None]


class File(NamedTuple):
    name: str
    data: bytes
    suffix: str
    title: str = ""
    origin: str | None = None
    validators: dict[str, str] | None = None  # only for a file that can be read again where it lies
    error: str | None = None  # why it could not even be opened


class Intake:
    def __init__(self, library: Library, embedding: Embedding, parsers: Parsers, erasers: list[Eraser]) -> None:
        """Each eraser removes what derives from a document; the last one deletes it."""
        self.library, self.embedding, self.parsers, self._erasers = library, embedding, parsers, erasers

    def open_collection(self, name: str) -> None:
        if name in UNINDEXED or not _COLLECTION_NAME.fullmatch(name):
            raise InvalidInput("A collection's name is up to 100 letters, digits, spaces, dots, dashes or underscores.")
        self.library.store(name, [])

    def add(self, collection: str, files: Iterable[File]) -> list[Document]:
        """Each batch is stored, and found by keyword, while the next is being parsed."""
        self.open_collection(collection)
        stored: list[Document] = []
        with ThreadPoolExecutor(AT_ONCE) as pool:
            parsing: Iterator[Upload] = iter(())
            for batch in _batches(files):
                parsed, parsing = list(parsing), pool.map(self._read, batch)
                stored += self._store(collection, parsed)
            stored += self._store(collection, list(parsing))
        self.embedding.wake()
        return stored

    def retry(self, document: Document) -> Document:
        data = self.library.original(document.id)
        if data is None or not (document.error or document.skipped):
            raise Conflict("The file is not kept: it was read in full, or was too large. Add it again.")
        return self.add(
            document.collection, [File(document.name, data, suffix_of(document.name), "", document.origin)]
        )[0]

    def delete(self, documents: Iterable[str]) -> None:
        if not (documents := list(documents)):
            return
        with self.library.database.write() as connection:
            for document, erase in product(documents, self._erasers):
                erase(connection, document)
        self.embedding.indexes.follow()
        self.library.database.flush_log()

    def _store(self, collection: str, uploads: list[Upload]) -> list[Document]:
        stored = self.library.store(collection, uploads) if uploads else []
        self.embedding.indexes.follow()
        return stored

    def _read(self, file: File) -> Upload:
        content, error = None, file.error
        try:
            content = None if error else self.parsers.read(file.data, file.suffix, file.title)
        except Unreadable as unreadable:
            error = str(unreadable)
        may_retry = file.validators is None and len(file.data) <= LARGEST_FILE and (not content or content.skipped)
        is_data = content and READERS[file.suffix] in ("plain", "tables", "records") and len(file.data) <= LARGEST_DATA
        kept = file.data if may_retry or is_data else None
        return Upload(file.name, digest_of(file.data), content, error, file.validators, file.origin, kept)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _batches(files: Iterable[File]) -> Iterator[list[File]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += len(file.data)
        if len(batch) >= BATCH_FILES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
