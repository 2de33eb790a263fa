"""Keeps the keyword and vector indexes in step with the database's change sequence."""

import logging
import shutil
import threading
from itertools import batched
from pathlib import Path

import sqlalchemy as sa

from nightdesk_memory.database import Database
from nightdesk_memory.keyword_index import KeywordIndex, verify_files
from nightdesk_memory.layout import MOST_PASSAGES
from nightdesk_memory.passage import load_range
from nightdesk_memory.schema import changes, documents, spaces, vectors, versions
from nightdesk_memory.vector_index import VectorIndex

log = logging.getLogger(__name__)
KEYWORD_FORMAT = 2  # raise when text.terms or the index's fields change
ROWS_AT_ONCE = 256


class Indexes:
    """The keyword index is kept on disk; the vector indexes are loaded from the stored vectors at start."""

    def __init__(self, database: Database, folder: Path) -> None:
        self.database = database
        self._folder = folder / f"keywords-{KEYWORD_FORMAT}"
        self._mark = self._folder / "followed"
        self._lock = threading.Lock()
        self._keyword_seq = self._open_keywords()
        self._vector_seq = database.value(sa.select(sa.func.max(changes.c.seq))) or 0
        # By encoder, the oldest first. There are two while the library is being embedded anew.
        listed = database.rows(sa.select(spaces).order_by(spaces.c.seq))
        self.vectors = {space.encoder: VectorIndex(space.dimensions) for space in listed}
        for encoder in self.vectors:
            self._add_vectors(encoder, sa.true())
        self.follow()

    def follow(self) -> None:
        with self._lock:
            rows = self.database.rows(sa.select(changes).where(changes.c.seq > self._keyword_seq).order_by("seq"))
            removed = {change.first_passage for change in rows if change.kind == "removed"}
            for change in rows:
                if change.kind != "embedded":  # removing first makes a replay after a crash harmless
                    self.keywords.remove(change.first_passage // MOST_PASSAGES)
                if change.kind == "added" and change.first_passage not in removed:
                    self.keywords.add(change.collection, load_range(self.database, change.first_passage))
                for index in self.vectors.values() if change.kind == "removed" else []:
                    index.remove(change.first_passage)
            embedded = [c.first_passage for c in rows if c.seq > self._vector_seq and c.kind == "embedded"]
            for some in batched(embedded, ROWS_AT_ONCE, strict=False):
                self._add_vectors([*self.vectors][-1], vectors.c.first_passage.in_(some))
            if any(change.kind != "embedded" for change in rows):
                self.keywords.commit()
                self._mark.write_text(f"{rows[-1].seq} {rows[-1].stamp}")
            if rows:
                self._keyword_seq, self._vector_seq = rows[-1].seq, max(self._vector_seq, rows[-1].seq)

    def drop_older_vectors(self) -> None:
        with self._lock:
            self.vectors = dict([*self.vectors.items()][-1:])

    def _add_vectors(self, encoder: str, which: sa.ColumnElement[bool]) -> None:
        query = sa.select(documents.c.collection, vectors.c.first_passage, vectors.c.data)
        query = query.select_from(vectors.join(versions).join(documents)).where(vectors.c.encoder == encoder, which)
        with self.database.engine.connect() as connection:
            for rows in connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).partitions():
                self.vectors[encoder].add(sorted((row.collection, row.first_passage, row.data) for row in rows))

    def _open_keywords(self) -> int:
        """Returns the last change that the index holds. One that is damaged, or another database's, starts afresh."""
        try:
            seq, stamp = self._mark.read_text().split() if self._mark.exists() else ("0", "")
            if self.database.value(sa.select(changes.c.stamp).where(changes.c.seq == int(seq))) == stamp:
                verify_files(self._folder)
                self.keywords = KeywordIndex(self._folder)
                return int(seq)
        except (OSError, ValueError, LookupError) as error:
            log.warning("The keyword index is damaged (%s); rebuilding it from the database.", error)
        shutil.rmtree(self._folder.parent, ignore_errors=True)
        self._folder.mkdir(parents=True)
        self.keywords = KeywordIndex(self._folder)
        return 0
