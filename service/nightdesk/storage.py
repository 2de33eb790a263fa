"""Opening, backing up, restoring and moving the database. A backup is one SQLite file, whatever it was made from."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from dotenv import set_key

from nightdesk.errors import Conflict, InvalidInput, SetupError
from nightdesk.settings import Settings
from nightdesk_memory import revisions
from nightdesk_memory.copying import copy
from nightdesk_memory.database import Database
from nightdesk_memory.schema import follows, now, prompts, runs, sessions, workers

log = logging.getLogger(__name__)


@contextmanager
def connected(url: str) -> Iterator[tuple[Database, str | None]]:
    """As it is, with its revision."""
    try:
        database = Database(url, revision=None)
        with database.snapshot() as connection:
            revision = _known_revision(connection, "The database")
    except (sa.exc.SQLAlchemyError, ValueError) as error:
        cause = str(getattr(error, "orig", "the address is malformed")).splitlines()[0]
        raise SetupError(f"The database does not open: {cause}. Check its address, and the server or file.") from None
    try:
        yield database, revision
    finally:
        database.engine.dispose()


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """One of an earlier version is backed up, and then migrated."""
    with connected(settings.storage_url) as (database, revision):
        if revision not in (None, revisions.known()[0]):
            (folder := settings.home / "backups").mkdir(exist_ok=True)
            _write_backup(database, revision, file := folder / f"{now():%Y%m%d-%H%M%S}-version-{revision}.db")
            log.warning("Migrating the database. Its earlier state is in %s; delete that once all is well.", file)
        with database.write() as connection:
            revisions.upgrade(connection, "head")
        yield database


def back_up(settings: Settings, file: Path) -> None:
    nothing = InvalidInput(f"There is nothing to back up: nightdesk has not run with the home folder {settings.home}.")
    if not settings.database_url and not settings.database_file.exists():
        raise nothing
    if file.resolve() == settings.database_file.resolve():
        raise InvalidInput("A backup cannot take the place of the database itself.")
    with connected(settings.storage_url) as (database, revision):
        if revision is None:
            raise nothing
        _write_backup(database, revision, file)


def restore(settings: Settings, file: Path, url: str) -> None:
    """Into the empty database at that address, wholly or not at all. The caller holds the home folder's lock."""
    source = sa.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)
    )
    try:
        with source.connect() as saved:
            if saved.scalar(sa.text("PRAGMA quick_check")) != "ok" or not (
                revision := _known_revision(saved, str(file))
            ):
                raise InvalidInput(f"{file} is damaged, or is no backup of nightdesk.")
            with connected(url) as (target, theirs), target.write() as connection:
                if theirs:
                    raise Conflict("That database is in use already. Restore into an empty home folder or database.")
                revisions.upgrade(connection, revision)
                copy(saved, connection)
                revisions.upgrade(connection, "head")
                _adopt(connection, settings.home_id())
    except sa.exc.DBAPIError as error:
        raise InvalidInput(f"{file} could not be copied: {str(error.orig).splitlines()[0]}.") from None
    finally:
        source.dispose()


def move(settings: Settings, url: str) -> Path:
    """Returns where the SQLite file has been put aside."""
    if settings.database_url or not settings.database_file.exists() or not url.startswith("postgres"):
        raise InvalidInput("This moves a home folder that uses SQLite to the database at a postgresql:// address.")
    restore(settings, settings.database_file, url)
    (file := settings.home / "settings.env").touch(0o600)
    set_key(file, "NIGHTDESK_DATABASE_URL", url)
    with connected(settings.storage_url) as (database, _):
        database.flush_log()
    return settings.database_file.rename(settings.home / "moved.db")


def _known_revision(connection: sa.Connection, name: str) -> str | None:
    revision = revisions.current(connection)
    if revision and revision not in revisions.known():
        raise SetupError(f"{name} was written by a newer version of nightdesk. Upgrade this one; nothing was changed.")
    return revision


def _write_backup(database: Database, revision: str, file: Path) -> None:
    draft = file.with_name(f".{file.name}.part")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600)
        if database.is_shared:
            target = Database(f"sqlite:///{draft}", revision)
            with database.snapshot() as source, target.write() as connection:
                copy(source, connection)
            target.value(sa.text("PRAGMA journal_mode=DELETE"))
            target.engine.dispose()
        else:
            with database.engine.connect() as connection:
                connection.execute(sa.text("VACUUM INTO :file"), {"file": str(draft)})
        draft.replace(file)
    except (OSError, sa.exc.DBAPIError) as error:
        raise SetupError(f"The backup {file} could not be written: {getattr(error, 'orig', error)}.") from None
    finally:
        draft.unlink(missing_ok=True)


def _adopt(connection: sa.Connection, home: str) -> None:
    """What the old homes had passes to this one. The queue was not copied, so runs in flight are queued anew."""
    children = runs.alias()
    has_children = sa.exists().where(
        children.c.parent == runs.c.id, children.c.status.in_(["queued", "running", "waiting"])
    )
    in_flight = runs.c.status.in_(["queued", "running"]), runs.c.held.is_not(True), runs.c.due.is_(None), ~has_children
    connection.execute(runs.update().where(*in_flight).values(due=now(), leg=runs.c.leg + 1))
    connection.execute(follows.update(), {"home": home})
    texts = {row.name: row.text for row in connection.execute(sa.select(prompts).order_by(prompts.c.home))}
    for table in (prompts, sessions, workers):
        connection.execute(table.delete())
    for name, text in texts.items():
        connection.execute(prompts.insert(), {"name": name, "home": "", "text": text})
