"""Keeps the keyword and vector indexes in step with the database's change sequence."""

import logging
import shutil
import threading
from pathlib import Path

import sqlalchemy as sa

from nightdesk_memory.database import Database
from nightdesk_memory.encoders.catalog import EMBEDDER
from nightdesk_memory.keyword_index import KeywordIndex
from nightdesk_memory.passage import MOST_PASSAGES, load_range
from nightdesk_memory.schema import changes, documents, vectors, versions
from nightdesk_memory.vector_index import VectorIndex

log = logging.getLogger(__name__)
ENCODER_TAG = f"{EMBEDDER.repo}@{EMBEDDER.revision[:8]}"
KEYWORD_FORMAT = 1  # raise when text.terms or the index's fields change


class Indexes:
    """The keyword index is kept on disk; the vector index is loaded from the stored vectors at start."""

    def __init__(self, database: Database, folder: Path) -> None:
        self.database = database
        self._folder = folder / f"keywords-{KEYWORD_FORMAT}"
        self._mark = self._folder / "followed"
        self._lock = threading.Lock()
        self._keyword_seq = self._open_keywords()
        self.vectors = VectorIndex()
        self._vector_seq = database.value(sa.select(sa.func.max(changes.c.seq))) or 0
        self._add_vectors(sa.true())
        self.follow()

    def follow(self) -> None:
        with self._lock:
            rows = self.database.rows(sa.select(changes).where(changes.c.seq > self._keyword_seq).order_by("seq"))
            for change in rows:
                version = change.first_passage // MOST_PASSAGES
                if change.kind != "embedded":  # removing first makes a replay after a crash harmless
                    self.keywords.remove(version)
                if change.kind == "added":
                    self.keywords.add(change.collection, load_range(self.database, change.first_passage))
                if change.seq > self._vector_seq and change.kind == "removed":
                    self.vectors.remove(change.collection, change.first_passage)
                if change.seq > self._vector_seq and change.kind == "embedded":
                    self._add_vectors(vectors.c.first_passage == change.first_passage)
                self._vector_seq = max(self._vector_seq, change.seq)
            if any(change.kind != "embedded" for change in rows):
                self.keywords.commit()
                self._mark.write_text(f"{rows[-1].seq} {rows[-1].stamp}")
            self._keyword_seq = rows[-1].seq if rows else self._keyword_seq

    def _add_vectors(self, which: sa.ColumnElement[bool]) -> None:
        query = sa.select(documents.c.collection, vectors.c.first_passage, vectors.c.data)
        query = query.select_from(vectors.join(versions).join(documents)).where(vectors.c.encoder == ENCODER_TAG, which)
        with self.database.engine.connect() as connection:
            for row in connection.execute(query):
                self.vectors.add(*row)

    def _open_keywords(self) -> int:
        """Returns the last change that the index holds. One that is damaged, or another database's, starts afresh."""
        try:
            seq, stamp = self._mark.read_text().split()
            is_ours = self.database.value(sa.select(changes.c.stamp).where(changes.c.seq == int(seq))) == stamp
            if is_ours and (self._folder / "meta.json").exists():
                self.keywords = KeywordIndex(self._folder)
                return int(seq)
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as error:
            log.warning("The keyword index is damaged (%s); rebuilding it from the database.", error)
        shutil.rmtree(self._folder.parent, ignore_errors=True)
        self._folder.mkdir(parents=True)
        self.keywords = KeywordIndex(self._folder)
        return 0
