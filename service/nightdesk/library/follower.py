"""Keeps the list of followed folders and sites, and reads each again when its time has come."""

import logging
import math
import secrets
import threading
from dataclasses import replace
from datetime import UTC, timedelta
from pathlib import Path

import sqlalchemy as sa

from nightdesk.access import audit
from nightdesk.errors import Cancelled, InvalidInput, NotFound, may_pass
from nightdesk.library.folders import FolderSync
from nightdesk.library.intake import Intake
from nightdesk.library.records import Follow, SyncReport
from nightdesk.library.sites import sync_site
from nightdesk.sources.web import Web
from nightdesk.trail import Trail
from nightdesk_memory.library import Document
from nightdesk_memory.schema import follows, now

log = logging.getLogger(__name__)
FOLDER_INTERVAL, SITE_INTERVAL = 60, 24 * 3600


class Follower:
    def __init__(self, intake: Intake, web: Web, home: Path, home_id: str) -> None:
        self.home_id = home_id
        self.intake, self.web, self.home, self.database = intake, web, home, intake.library.database
        self._changed = threading.Condition()
        self._wanted: set[str] = set()
        self._running: dict[str, tuple[Trail, SyncReport]] = {}
        self._is_stopped = False
        self._thread = threading.Thread(target=self._watch_the_clock, name="follower", daemon=True)
        self._thread.start()

    def all(self) -> list[Follow]:
        with self._changed:
            found = [Follow(**row._mapping) for row in self.database.rows(sa.select(follows).order_by("collection"))]
            for follow in found:
                follow.synced = follow.synced and follow.synced.replace(tzinfo=UTC)
                follow.syncing = follow.id in self._wanted or follow.id in self._running or not follow.synced
                follow.report = self._running[follow.id][1] if follow.id in self._running else follow.report
        return found

    def get(self, follow: str) -> Follow:
        for found in self.all():
            if found.id == follow:
                return found
        raise NotFound(f"No folder or site is followed under the id {follow[:100]}.")

    def add(self, collection: str, location: str, depth: int, interval: int | None) -> str:
        """Following a place again changes its depth and interval."""
        follow = Follow(id=secrets.token_hex(6), collection=collection, location=location, depth=depth, interval=0)
        if not follow.is_site:
            follow.location = self._checked_folder(location)
        follow.interval = interval or (SITE_INTERVAL if follow.is_site else FOLDER_INTERVAL)
        self.intake.open_collection(collection)
        with self.database.write() as connection:
            same = (follows.c.collection == collection) & (follows.c.location == follow.location)
            follow.id = connection.scalar(sa.select(follows.c.id).where(same)) or follow.id
            connection.execute(follows.delete().where(same))
            connection.execute(follows.insert(), follow.model_dump(exclude={"syncing"}) | {"home": self.home_id})
        self.sync(follow.id)
        return follow.id

    def remove(self, follow: str, with_documents: bool) -> None:
        found = self.get(follow)
        with self.database.write() as connection:
            connection.execute(follows.delete().where(follows.c.id == follow))
        with self._changed:
            self._wanted.discard(follow)
            if follow in self._running:
                self._running[follow][0].cancelled.set()
            self._changed.wait_for(lambda: follow not in self._running)
        ours = [d for d in self.intake.library.documents(found.collection) if (d.origin or "").startswith(found.mark)]
        if with_documents:
            self.intake.delete(document.id for document in ours)
        else:  # they become like uploads
            self.intake.library.relabel(replace(document, origin=None) for document in ours)

    def sync(self, follow: str) -> None:
        with self.database.write() as connection:  # so that the home which reads it finds it due
            is_elsewhere = (follows.c.id == follow) & (follows.c.home != self.home_id)
            if connection.execute(follows.update().where(is_elsewhere), {"synced": None}).rowcount:
                return
        with self._changed:
            self._wanted.add(follow)
            self._changed.notify_all()

    def retry(self, document: Document) -> Follow | None:
        """Has the document read again, if it comes from a followed place."""
        follow = next((follow for follow in self.all() if (document.origin or "").startswith(follow.mark)), None)
        if follow:
            self.intake.library.relabel([replace(document, validators=None)])
            self.sync(follow.id)
        return follow

    def stop(self) -> None:
        with self._changed:
            self._is_stopped = True
            for trail, _ in self._running.values():
                trail.cancelled.set()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._running, 5)

    def _audit(self, action: str, target: str, text: str) -> None:
        audit.write(self.database, "", action, target, detail=audit.digest(text))

    def _checked_folder(self, location: str) -> str:
        folder = Path(location)
        if "\0" in location or not folder.is_absolute() or not folder.is_dir():
            raise InvalidInput(
                f"{location[:200]} is neither an http address nor the full path of a folder on the server."
            )
        if folder.resolve().is_relative_to(self.home.resolve()):
            raise InvalidInput("nightdesk's own home folder cannot be followed.")
        return str(folder)

    def _watch_the_clock(self) -> None:
        with self._changed:
            while not self._is_stopped:
                try:
                    for follow in (follow for follow in self.all() if follow.home == self.home_id):
                        due = (
                            follow.synced.replace(tzinfo=None) + timedelta(seconds=follow.interval)
                            if follow.synced
                            else now()
                        )
                        if follow.id not in self._running and (follow.id in self._wanted or due <= now()):
                            self._wanted.discard(follow.id)
                            self._running[follow.id] = Trail(math.inf, audit=self._audit), SyncReport()
                            threading.Thread(target=self._read, args=(follow,), daemon=True).start()
                except sa.exc.SQLAlchemyError as error:
                    log.error("The followed folders and sites could not be listed.", exc_info=not may_pass(error))
                self._changed.wait(1)

    def _read(self, follow: Follow) -> None:
        trail, report = self._running[follow.id]
        try:
            try:
                if follow.is_site:
                    sync_site(follow, self.web, self.intake, report, trail)
                else:
                    FolderSync(follow, self.intake, report, trail.check).run()
            except Cancelled:
                return
            except Exception as error:
                log.exception("%s could not be read", follow.location)
                report.problem = f"Reading it failed ({type(error).__name__}). The service's log has the details."
            with self.database.write() as connection:
                row = {"synced": now(), "report": report.model_dump()}
                connection.execute(follows.update().where(follows.c.id == follow.id), row)
        finally:
            with self._changed:
                del self._running[follow.id]
                self._changed.notify_all()
