"""Computes the vectors that passages still lack, in the background."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from nightdesk_memory.encoders import Encoders
from nightdesk_memory.encoders.network import release_memory
from nightdesk_memory.indexes import ENCODER_TAG, Indexes
from nightdesk_memory.library import log_change
from nightdesk_memory.passage import Passage, load_range
from nightdesk_memory.schema import documents, passages, vectors, versions

log = logging.getLogger(__name__)
BATCH = 64
SMALL_BACKLOG = 1000  # a few seconds' work, which a question waits for instead of searching by keyword alone


class Embedding:
    def __init__(self, indexes: Indexes, encoders: Encoders) -> None:
        self.indexes, self.database, self.encoders = indexes, indexes.database, encoders
        self._changed = threading.Condition()
        self._questions = 0
        self._wanted, self._stopped = True, False
        self._working = threading.Lock()
        self._thread = threading.Thread(target=self._work, name="embedding", daemon=True)
        self._thread.start()

    def backlog(self) -> int:
        query = sa.select(sa.func.sum(versions.c.unembedded)).where(versions.c.unembedded > 0)
        return int(self.database.value(query) or 0)

    def wake(self) -> None:
        with self._changed:
            self._wanted = True
            self._changed.notify_all()

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        self._thread.join()

    @contextmanager
    def yielding(self) -> Iterator[None]:
        """Leave the processor to a question."""
        with self._changed:
            self._questions += 1
        try:
            while 0 < self.backlog() <= SMALL_BACKLOG and self._embed_batch():
                pass
            yield
        finally:
            with self._changed:
                self._questions -= 1
            self.wake()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or (self._wanted and not self._questions))
                if self._stopped:
                    return
                self._wanted = False
            try:
                if self._embed_batch():
                    self.wake()
                else:
                    release_memory()
            except Exception:
                log.exception("Embedding failed; trying again shortly. Documents stay searchable by keyword.")
                retry = threading.Timer(5, self.wake)
                retry.daemon = True
                retry.start()

    def _embed_batch(self) -> bool:
        with self._working:
            batch = self._next_batch()
            if not batch:
                return False
            found = self.encoders.embedder.embed([p.in_context for _, run in batch for p in run]).astype("<f2")
            with self.database.write() as connection:
                for collection, run in batch:
                    data, found = found[: len(run)].tobytes(), found[len(run) :]
                    version = run[0].version_id
                    waiting = versions.update().where(versions.c.id == version, versions.c.unembedded > 0)
                    if connection.execute(waiting.values(unembedded=versions.c.unembedded - len(run))).rowcount:
                        row = {"first_passage": run[0].id, "version": version, "encoder": ENCODER_TAG, "data": data}
                        connection.execute(vectors.insert(), row)
                        log_change(connection, "embedded", collection, run[0].id)
            self.indexes.follow()
            return True

    def _next_batch(self) -> list[tuple[str, list[Passage]]]:
        """Runs of consecutive passages, each with its collection; short documents first."""
        last = sa.select(sa.func.max(passages.c.id)).where(passages.c.version == versions.c.id).scalar_subquery()
        query = sa.select(documents.c.collection, last - versions.c.unembedded + 1).select_from(
            versions.join(documents)
        )
        query = query.where(versions.c.unembedded > 0).order_by(versions.c.unembedded).limit(BATCH)
        batch, room = [], BATCH
        for collection, first in self.database.rows(query):
            if room > 0 and (run := load_range(self.database, first, BATCH)):
                batch.append((collection, run))
                room -= len(run)
        return batch
