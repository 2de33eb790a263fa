"""The one truth: SQLite by default, PostgreSQL by URL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from nightdesk_memory import revisions

WRITING = sa.text("SELECT pg_advisory_xact_lock(hashtextextended('nightdesk writes', 0))")
# A process that freezes or vanishes must not keep its locks.
POSTGRESQL_OPTIONS = "-c idle_in_transaction_session_timeout=30s -c tcp_keepalives_idle=10 -c tcp_keepalives_interval=3"


def open_engine(url: str) -> sa.Engine:
    if not url.startswith("sqlite"):
        return sa.create_engine(
            sa.make_url(url).set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            pool_size=3,  # kept open when idle; PostgreSQL allows 100 in all by default
            hide_parameters=True,
            connect_args={"options": POSTGRESQL_OPTIONS, "connect_timeout": 5, "client_encoding": "utf8"},
        )
    engine = sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def is_away(error: BaseException) -> bool:
    """Whether PostgreSQL could not be reached, or hung up."""
    if isinstance(error, sa.exc.DBAPIError) and type(error.orig).__module__.startswith("psycopg"):
        state = getattr(error.orig, "sqlstate", None) or "08"
        return error.connection_invalidated or (
            isinstance(error, sa.exc.OperationalError) and state[:2] in ("08", "57")
        )
    return isinstance(error, sa.exc.TimeoutError)


class Database:
    def __init__(self, url: str, revision: str | None = "head") -> None:
        """Migrates it to that revision, if one is given."""
        self.engine = open_engine(url)
        self.is_shared = self.engine.name != "sqlite"  # other processes may be at work in it
        self._writing = threading.RLock()
        if revision:
            with self.write() as connection:
                revisions.upgrade(connection, revision)

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction at a time among all processes, so that every sequence commits in order."""
        with self._writing, self.engine.begin() as connection:
            # SQLite's driver would start the transaction late, and leave schema changes outside it.
            connection.execute(WRITING if self.is_shared else sa.text("BEGIN IMMEDIATE"))
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Reads one moment's state, and holds up no writer."""
        with self.engine.connect() as connection:
            if self.is_shared:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            else:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        """Whether no other process holds this name. One that dies lets go of it."""
        if not self.is_shared:
            yield True
            return
        number = sa.func.hashtextextended(name, 0)
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            is_ours = bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(number))))
            try:
                yield is_ours
            finally:
                with suppress(sa.exc.OperationalError):  # a lost connection has lost its locks
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(number)).where(sa.literal(is_ours)))

    def rows(self, query: sa.Executable) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query))

    def value(self, query: sa.Executable) -> Any:
        with self.engine.connect() as connection:
            return connection.scalar(query)

    def flush_log(self) -> None:
        """Deleted text lingers in SQLite's write-ahead log until this."""
        if not self.is_shared:
            with self._writing:
                self.value(sa.text("PRAGMA wal_checkpoint(TRUNCATE)"))
