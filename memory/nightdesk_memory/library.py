"""Documents and their versions, in named collections."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from nightdesk_memory.database import Database
from nightdesk_memory.layout import Content, StoredTable
from nightdesk_memory.passage import first_id
from nightdesk_memory.schema import changes, collections, contents, documents, originals, passages, vectors, versions

WEB = "_web"  # fetched pages: public, and searched only by the run that fetched them
NOTES = "_notes"  # what the owner has told the memory: searched only by a run that recalls it
UNINDEXED = (WEB, NOTES)  # these get no vectors, and are in no run's scope


@dataclass(frozen=True)
class Upload:
    """A file's content, or why there is none."""

    name: str
    digest: str
    content: Content | None = None
    error: str | None = None
    validators: dict[str, str] | None = None
    origin: str | None = None
    data: bytes | None = None  # to be kept


@dataclass(frozen=True)
class Document:
    id: str
    collection: str
    name: str
    version: int
    digest: str | None
    error: str | None
    origin: str | None
    validators: dict[str, str] | None
    skipped: list[str] | None
    version_id: int | None


_CURRENT = (versions.c.document == documents.c.id) & (versions.c.number == documents.c.version)
_DOCUMENTS = sa.select(documents, versions.c.id).select_from(documents.outerjoin(versions, _CURRENT))


def log_change(connection: sa.Connection, kind: str, collection: str, first_passage: int) -> None:
    if collection != WEB:
        change = {"stamp": secrets.token_hex(4), "kind": kind, "collection": collection, "first_passage": first_passage}
        connection.execute(changes.insert(), change)


class Library:
    def __init__(self, database: Database) -> None:
        self.database = database

    def collections(self) -> dict[str, int]:
        """Each collection of documents, with how many of them could be read."""
        return dict(
            sorted(
                self.database.rows(
                    sa.select(*collections.c["name", "size"]).where(collections.c.name.not_in(UNINDEXED))
                )
            )
        )

    def documents(
        self, collection: str, after: str = "", limit: int | None = None, failed: bool = False
    ) -> list[Document]:
        query = _DOCUMENTS.where(documents.c.collection == collection, documents.c.name > after)
        query = query.where(documents.c.error.is_not(None)) if failed else query
        return [Document(*row) for row in self.database.rows(query.order_by(documents.c.name).limit(limit))]

    def get(self, document: str) -> Document | None:
        return next((Document(*row) for row in self.database.rows(_DOCUMENTS.where(documents.c.id == document))), None)

    def original(self, document: str) -> bytes | None:
        data: bytes | None = self.database.value(sa.select(originals.c.data).where(originals.c.document == document))
        return data

    def relabel(self, changed: Iterable[Document]) -> None:
        """Stores their names, origins and validators, and leaves their text alone."""
        with self.database.write() as connection:
            for document in changed:
                labels = {"name": document.name, "origin": document.origin, "validators": document.validators}
                connection.execute(documents.update().where(documents.c.id == document.id), labels)

    def named(self, collection: str, name: str) -> Document | None:
        with self.database.engine.connect() as connection:
            return _named(connection, collection, name)

    def called(self, name: str) -> list[Document]:
        """The readable documents with this id, or with this name in a collection that is not hidden."""
        is_named = (documents.c.name == name) & ~documents.c.collection.startswith("_", autoescape=True)
        query = _DOCUMENTS.where(is_named | (documents.c.id == name), documents.c.version > 0)
        return [Document(*row) for row in self.database.rows(query)]

    def with_digest(self, digest: str | None) -> list[str]:
        return [row.id for row in self.database.rows(sa.select(documents.c.id).where(documents.c.digest == digest))]

    def ending_in(self, name: str) -> list[Document]:
        query = _DOCUMENTS.where(documents.c.name.endswith(f"/{name}", autoescape=True), documents.c.collection != WEB)
        return [Document(*row) for row in self.database.rows(query.limit(20))]

    def text(self, document: str, version: int | None = None) -> str | None:
        wanted = documents.c.version if version is None else version
        query = sa.select(contents.c.text).select_from(contents.join(versions).join(documents))
        text: str | None = self.database.value(query.where(documents.c.id == document, versions.c.number == wanted))
        return text

    def tables(self, version_id: int) -> list[StoredTable]:
        return self.database.value(sa.select(contents.c.tables).where(contents.c.version == version_id)) or []

    def newest_version(self) -> int:
        return int(self.database.value(sa.select(sa.func.max(versions.c.id))) or 0)

    def current(self, version_ids: Iterable[int]) -> dict[int, Document]:
        """For each of these versions that still exists, its document as it is now."""
        old = versions.alias()
        query = _DOCUMENTS.add_columns(old.c.id).join(old, old.c.document == documents.c.id)
        return {
            row[-1]: Document(*row[:-1]) for row in self.database.rows(query.where(old.c.id.in_(list(version_ids))))
        }

    def version_id(self, document: str | None, number: int | None) -> int | None:
        found: int | None = self.database.value(
            sa.select(versions.c.id).where(versions.c.document == document, versions.c.number == number)
        )
        return found

    def version_text(self, version_id: int) -> str:
        return str(self.database.value(sa.select(contents.c.text).where(contents.c.version == version_id)) or "")

    def has_grown(self, names: Iterable[str], since: int) -> bool:
        """Whether these collections have a version later than that one."""
        query = sa.select(versions.c.id).join(documents).where(versions.c.id > since)
        return bool(self.database.value(query.where(documents.c.collection.in_(list(names))).limit(1)))

    def address(self, version_id: int) -> str:
        return str(self.database.value(sa.select(documents.c.name).join(versions).where(versions.c.id == version_id)))

    def links(self, version_id: int) -> dict[str, str]:
        return self.database.value(sa.select(contents.c.links).where(contents.c.version == version_id)) or {}

    def store(self, collection: str, uploads: Iterable[Upload]) -> list[Document]:
        """The same name replaces. A file that cannot be read leaves the last good version in place."""
        with self.database.write() as connection:
            if not connection.scalar(sa.select(collections.c.name).where(collections.c.name == collection)):
                connection.execute(collections.insert(), {"name": collection, "public": collection == WEB})
            return [self._store(connection, collection, upload) for upload in uploads]

    def delete(self, connection: sa.Connection, document: str) -> bool:
        row = connection.execute(_DOCUMENTS.where(documents.c.id == document)).first()
        if row is None:
            return False
        _retire(connection, Document(*row))
        _count(connection, row.collection, -bool(row.version))
        connection.execute(documents.delete().where(documents.c.id == document))
        return True

    def _store(self, connection: sa.Connection, collection: str, upload: Upload) -> Document:
        old = _named(connection, collection, upload.name)
        if old is None:
            old = Document(secrets.token_hex(8), collection, upload.name, 0, None, None, None, None, None, None)
            connection.execute(documents.insert(), {column.name: getattr(old, column.name) for column in documents.c})
        update: dict[str, Any] = {"error": upload.error, "origin": upload.origin, "validators": upload.validators}
        version_id = old.version_id
        if upload.content:
            update |= {"digest": upload.digest, "skipped": upload.content.skipped}
            if not _is_unchanged(connection, old, upload.content):
                _retire(connection, old)
                _count(connection, collection, not old.version)
                update["version"] = old.version + 1
                version_id = _add_version(connection, old, upload.content)
        connection.execute(documents.update().where(documents.c.id == old.id), update)
        connection.execute(originals.delete().where(originals.c.document == old.id))
        if upload.data is not None:
            connection.execute(originals.insert(), {"document": old.id, "data": upload.data})
        return replace(old, **update, version_id=version_id)


def _count(connection: sa.Connection, collection: str, more: int) -> None:
    connection.execute(
        collections.update().where(collections.c.name == collection).values(size=collections.c.size + int(more))
    )


def _named(connection: sa.Connection, collection: str, name: str) -> Document | None:
    row = connection.execute(_DOCUMENTS.where(documents.c.collection == collection, documents.c.name == name)).first()
    return Document(*row) if row else None


def _is_unchanged(connection: sa.Connection, old: Document, content: Content) -> bool:
    if old.version_id is None:
        return False
    query = sa.select(versions.c.title, versions.c.published, contents.c.text).join(contents)
    stored = connection.execute(query.where(versions.c.id == old.version_id)).one()
    return tuple(stored) == (content.title, content.published, content.text)


def _retire(connection: sa.Connection, document: Document) -> None:
    """The old version's text and passages stay, for citations and replays, but are no longer searched."""
    if document.version_id is not None:
        connection.execute(vectors.delete().where(vectors.c.version == document.version_id))
        connection.execute(versions.update().where(versions.c.id == document.version_id), {"unembedded": 0})
        log_change(connection, "removed", document.collection, first_id(document.version_id))


def _add_version(connection: sa.Connection, document: Document, content: Content) -> int:
    version = {"document": document.id, "number": document.version + 1, "title": content.title}
    version |= {
        "published": content.published,
        "unembedded": 0 if document.collection in UNINDEXED else len(content.cuts),
    }
    version_id: int = connection.execute(versions.insert().returning(versions.c.id), version).scalar_one()
    stored = {"version": version_id, "text": content.text, "tables": content.tables, "links": content.links}
    connection.execute(contents.insert(), stored)
    rows = [
        vars(cut) | {"id": number, "version": version_id, "text": content.text[cut.start : cut.end]}
        for number, cut in enumerate(content.cuts, first_id(version_id))
    ]
    connection.execute(passages.insert(), rows)
    log_change(connection, "added", document.collection, first_id(version_id))
    return version_id
