"""The one truth: SQLite by default, PostgreSQL by URL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config


def open_engine(url: str) -> sa.Engine:
    if not url.startswith("sqlite"):
        return sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    engine = sa.create_engine(url, connect_args={"timeout": 60}, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


class Database:
    def __init__(self, url: str) -> None:
        self.engine = open_engine(url)
        self._writing = threading.RLock()
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction at a time, so that the change sequence commits in order."""
        with self._writing, self.engine.begin() as connection:
            if self.engine.name == "sqlite":  # the driver would start it late, and leave schema changes outside
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def rows(self, query: sa.Executable) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query))

    def value(self, query: sa.Executable) -> Any:
        with self.engine.connect() as connection:
            return connection.scalar(query)

    def flush_log(self) -> None:
        """Deleted text lingers in SQLite's write-ahead log until this."""
        if self.engine.name == "sqlite":
            with self._writing:
                self.value(sa.text("PRAGMA wal_checkpoint(TRUNCATE)"))
