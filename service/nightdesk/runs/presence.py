"""Which processes share the runs, and which of them have died. No two machines' clocks are compared."""

import socket
import time

import sqlalchemy as sa

from nightdesk_memory.database import Database
from nightdesk_memory.schema import workers

INTERVAL = 2.0
SILENCE = 25.0  # seconds without a beat, all of them watched from here, after which a process counts as dead


class Presence:
    def __init__(self, database: Database, home: str) -> None:
        self.database, self.home = database, home
        self.count = 1
        self._seen: dict[str, tuple[int, float]] = {}  # each one's beat, and since when it has stood there
        self._last_beat = 0.0

    @property
    def is_due(self) -> bool:
        return not self._last_beat or (self.database.is_shared and time.monotonic() - self._last_beat >= INTERVAL)

    def beat(self) -> list[str]:
        """Returns the others that have died or left."""
        with self.database.write() as connection:
            beating = (
                workers.update().where(workers.c.id == self.home).values(beat=sa.func.coalesce(workers.c.beat, 0) + 1)
            )
            if not connection.execute(beating).rowcount:
                connection.execute(workers.insert(), {"id": self.home, "host": socket.gethostname(), "beat": 0})
            beats = {
                row.id: row.beat for row in connection.execute(sa.select(workers).where(workers.c.id != self.home))
            }
        moment = time.monotonic()
        if moment - self._last_beat > SILENCE / 2:  # while the database was away, nobody could beat
            self._seen = {}
        self._last_beat = moment
        self._seen = {
            w: self._seen[w] if self._seen.get(w, (-1,))[0] == beat else (beat, moment) for w, beat in beats.items()
        }
        is_alone = not self.database.is_shared
        gone = [w for w, (beat, since) in self._seen.items() if beat is None or moment - since > SILENCE or is_alone]
        self.count = 1 + len(beats) - len(gone)
        return gone

    def forget(self, gone: list[str]) -> None:
        with self.database.write() as connection:
            for worker in gone:
                has_not_returned = workers.c.beat.is_not_distinct_from(self._seen[worker][0])
                connection.execute(workers.delete().where(workers.c.id == worker, has_not_returned))

    def leave(self) -> None:
        with self.database.write() as connection:
            connection.execute(workers.update().where(workers.c.id == self.home), {"beat": None})
