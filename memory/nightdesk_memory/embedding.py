"""Computes the vectors that passages still lack, in the background."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from nightdesk_memory.database import is_away
from nightdesk_memory.encoders import Encoders
from nightdesk_memory.encoders.network import release_memory
from nightdesk_memory.indexes import Indexes
from nightdesk_memory.library import log_change
from nightdesk_memory.passage import Passage, load_range
from nightdesk_memory.schema import documents, passages, vectors, versions
from nightdesk_memory.spaces import retire_older

log = logging.getLogger(__name__)
BATCH = 96
RETRY_AFTER = 5.0
_WAITING = versions.c.unembedded > 0
_LAST = sa.select(sa.func.max(passages.c.id)).where(passages.c.version == versions.c.id).scalar_subquery()
_FIRST_WAITING = _LAST - versions.c.unembedded + 1
SMALL_BACKLOG = 1000  # a few seconds' work, which a question waits for instead of searching by keyword alone


class Embedding:
    def __init__(self, indexes: Indexes, encoders: Encoders) -> None:
        self.indexes, self.database, self.encoders = indexes, indexes.database, encoders
        self._encoder = [*indexes.vectors][-1]
        self._changed = threading.Condition()
        self._questions = 0
        self._wanted, self._stopped, self._has_worked = True, False, True
        self.problem: str | None = None
        self._working = threading.Lock()
        self._thread = threading.Thread(target=self._work, name="embedding", daemon=True)
        self._thread.start()

    def backlog(self) -> int:
        return int(self.database.value(sa.select(sa.func.sum(versions.c.unembedded)).where(_WAITING)) or 0)

    def backlogs(self) -> dict[str, int]:
        query = sa.select(documents.c.collection, sa.func.sum(versions.c.unembedded)).join(versions).where(_WAITING)
        return dict(self.database.rows(query.group_by(documents.c.collection)))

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
            while 0 < self.backlog() <= SMALL_BACKLOG and self._try_batch():
                pass
            if self.database.is_shared:
                self.indexes.follow()
            yield
        finally:
            with self._changed:
                self._questions -= 1
            self._has_worked = True
            self.wake()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or (self._wanted and not self._questions))
                if self._stopped:
                    return
                self._wanted = False
            if self._try_batch():
                self.wake()
            elif self.encoders.unload_idle() or self._has_worked:
                self._has_worked = False
                release_memory()

    def _try_batch(self) -> bool:
        try:
            return self._embed_batch()
        except Exception as error:
            log.error("Embedding failed, and is tried again shortly. Keywords still work.", exc_info=not is_away(error))
            self.problem = (
                None if is_away(error) else f"Embedding failed ({type(error).__name__}), and will be tried again."
            )
            retry = threading.Timer(RETRY_AFTER, self.wake)
            retry.daemon = True
            retry.start()
            return False

    def _embed_batch(self) -> bool:
        with self._working:
            batch = self._next_batch()
            if not batch:
                if len(self.indexes.vectors) > 1:
                    self.indexes.drop_older_vectors()
                    retire_older(self.database, self._encoder)
                return False
            texts = [passage.in_context for _, run in batch for passage in run]
            found = self.encoders.embedder_named(self._encoder).embed(texts).astype("<f2")
            self.problem, self._has_worked = None, True
            with self.database.write() as connection:
                for collection, run in batch:
                    data, found = found[: len(run)].tobytes(), found[len(run) :]
                    version = run[0].version_id
                    is_next = _FIRST_WAITING.in_([run[0].id])  # another worker may have been quicker
                    waiting = versions.update().where(versions.c.id == version, _WAITING, is_next)
                    if connection.execute(waiting.values(unembedded=versions.c.unembedded - len(run))).rowcount:
                        row = {"first_passage": run[0].id, "version": version, "encoder": self._encoder, "data": data}
                        connection.execute(vectors.insert(), row)
                        log_change(connection, "embedded", collection, run[0].id)
            self.indexes.follow()
            return True

    def _next_batch(self) -> list[tuple[str, list[Passage]]]:
        """Runs of consecutive passages, each with its collection; short documents first."""
        query = sa.select(documents.c.collection, _FIRST_WAITING).select_from(versions.join(documents))
        query = query.where(_WAITING).order_by(versions.c.unembedded).limit(BATCH)
        batch, room = [], BATCH
        for collection, first in self.database.rows(query):
            if room > 0 and (run := load_range(self.database, first, BATCH)):
                batch.append((collection, run))
                room -= len(run)
        return batch
