"""What nightdesk remembers between runs: stored in the database, and found by meaning through FAISS."""

import copy
import hashlib
import secrets
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from pydantic import BaseModel, Field

from nightdesk_memory.database import Database
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.layout import MOST_PASSAGES
from nightdesk_memory.passage import first_id
from nightdesk_memory.schema import memories, memory_sources, now, versions
from nightdesk_memory.vector_index import VectorIndex

Area = Literal["facts", "fragments", "solutions", "skills"]
Kind = Literal["note", "claim", "run", "answer", "report", "approach", "lesson", "dead_source", "skill"]
AREAS: dict[Kind, Area] = {"claim": "facts", "run": "fragments", "skill": "skills"}  # the others are solutions
OWNERS_OWN: tuple[Kind, ...] = ("note", "lesson", "skill")  # these never expire
DIMENSIONS = 384
_COLUMNS = [column for column in memories.c if column.name != "vector"]


class Memory(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    area: Area
    kind: Kind
    text: str
    status: Literal["active", "superseded", "retired"] = "active"
    superseded_by: str | None = None
    key: str
    run: str | None = Field(default=None, description="The run that it was learnt from.")
    collections: list[str] = Field(default=[], description="Those that it derives from.")
    pinned: bool = False
    uses: int = 0
    failures: int = 0
    created: datetime = Field(default_factory=now)
    used: datetime = Field(default_factory=now)
    data: dict[str, Any] = {}
    seq: int = Field(default=0, exclude=True)

    @classmethod
    def of(cls, kind: Kind, text: str, key: str, **fields: Any) -> Memory:
        return cls.model_validate(
            {"area": AREAS.get(kind, "solutions"), "kind": kind, "text": text, "key": key} | fields
        )


def fingerprint(text: str) -> str:
    """Signs stay, since C++ is not C#."""
    return hashlib.blake2s(" ".join(text.casefold().split()).rstrip("?.! ").encode(errors="replace")).hexdigest()[:24]


@dataclass
class _Index:
    """The vectors by kind and key, as far as the table has been followed."""

    vectors: VectorIndex = field(default_factory=lambda: VectorIndex(DIMENSIONS))
    keys: set[str] = field(default_factory=set)
    seq: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def follow(self, database: Database) -> None:
        with self.lock:
            query = sa.select(*memories.c["kind", "key", "seq", "status", "vector"]).where(memories.c.seq > self.seq)
            rows = database.rows(query)
            self.vectors.add(
                sorted((f"{r.kind} {r.key}", first_id(r.seq), r.vector) for r in rows if r.status == "active")
            )
            self.keys |= {row.key for row in rows}
            self.seq = max((row.seq for row in rows), default=self.seq)


class Memories:
    def __init__(self, database: Database, encoders: Encoders) -> None:
        self.database, self.encoders = database, encoders
        self.owner: str | None = None
        self._authors: list[str] | None = None
        self._index = _Index()
        self._index.follow(database)

    def seen_by(self, owner: str, authors: Sequence[str]) -> Memories:
        """Finds only what these keys have stored, and retires only what the owner has."""
        view = copy.copy(self)
        view.owner, view._authors = owner, list(authors)
        return view

    def add(self, new: Sequence[tuple[Memory, Iterable[int]]]) -> None:
        """Each with the versions that it derives from. One whose source has been deleted meanwhile is not kept."""
        if not new:
            return
        vectors = self.encoders.embedder.embed_again([memory.text[:2000] for memory, _ in new]).astype("<f2")
        with self.database.write() as connection:
            for (memory, read), vector in zip(new, vectors, strict=True):
                sources = set(read)
                if sources - set(connection.scalars(sa.select(versions.c.id).where(versions.c.id.in_(sources)))):
                    continue
                row = memory.model_dump() | {"fingerprint": fingerprint(memory.text), "vector": vector.tobytes()}
                memory.seq = connection.execute(memories.insert().returning(memories.c.seq), row).scalar_one()
                if sources:
                    connection.execute(memory_sources.insert(), [{"memory": memory.id, "version": v} for v in sources])

    def get(self, memory: str) -> Memory | None:
        return next(iter(self.where(memories.c.id == memory)), None)

    def where(self, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Memory]:
        """Newest first."""
        is_seen = sa.true() if self._authors is None else memories.c.key.in_(self._authors)
        query = sa.select(*_COLUMNS).where(is_seen, *conditions).order_by(memories.c.seq.desc()).limit(limit)
        return [Memory(**row._mapping) for row in self.database.rows(query)]

    def same(self, text: str, *kinds: Kind) -> list[Memory]:
        found = self.where(memories.c.fingerprint == fingerprint(text))
        return [memory for memory in found if memory.kind in kinds and memory.status == "active"]

    def nearest(self, text: str, kinds: Sequence[Kind], limit: int, least: float = -1) -> list[tuple[Memory, float]]:
        """Active ones, each with its cosine."""
        vector = self.encoders.embedder.embed_again([text[:2000]])[0]
        self._index.follow(self.database)
        parts = [f"{kind} {key}" for kind in kinds for key in self._authors or list(self._index.keys)]
        while True:  # what has been retired or deleted, by any process, leaves the index when it is met
            seqs = {found // MOST_PASSAGES for found in self._index.vectors.search(vector, parts, limit)}
            rows = self.database.rows(sa.select(memories).where(memories.c.seq.in_(seqs))) if seqs else []
            if not (gone := seqs - {row.seq for row in rows if row.status == "active"}):
                break
            for seq in gone:
                self._index.vectors.remove(first_id(seq))
        scored = [(row, float(np.frombuffer(row.vector, "<f2") @ vector)) for row in rows]
        return [(Memory(**row._mapping), s) for row, s in sorted(scored, key=lambda pair: -pair[1]) if s >= least]

    def resting_on(self, version_ids: Iterable[int], *kinds: Kind) -> list[Memory]:
        derived = sa.select(memory_sources.c.memory).where(memory_sources.c.version.in_(list(version_ids)))
        return self.where(memories.c.id.in_(derived), memories.c.kind.in_(kinds))

    def sources(self, memory: Memory) -> set[int]:
        query = sa.select(memory_sources.c.version).where(memory_sources.c.memory == memory.id)
        return {row.version for row in self.database.rows(query)}

    def update(self, memory: Memory, **changed: Any) -> None:
        if self.owner in (None, memory.key) or "status" not in changed:
            with self.database.write() as connection:
                connection.execute(memories.update().where(memories.c.id == memory.id).values(changed))

    def count_use(self, memory: Memory, **changed: Any) -> None:
        self.update(memory, uses=memories.c.uses + 1, used=now(), **changed)

    def delete(self, connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
        connection.execute(memories.delete().where(which))

    def erase(self, connection: sa.Connection, document: str) -> None:
        """Before a document is deleted: all that derives from any version of it."""
        derived = sa.select(memory_sources.c.memory).join(versions).where(versions.c.document == document)
        self.delete(connection, memories.c.id.in_(derived))

    def expire(self, days: float, limit: int) -> None:
        """What has not been used for so long, and the least lately used beyond the limit."""
        learnt = ~memories.c.pinned & memories.c.kind.not_in(OWNERS_OWN)
        surplus = sa.select(memories.c.seq).where(learnt).order_by(memories.c.used.desc()).offset(limit)
        with self.database.write() as connection:
            is_old = memories.c.used < now() - timedelta(days=days)
            self.delete(connection, learnt & (is_old | memories.c.seq.in_(surplus)))
