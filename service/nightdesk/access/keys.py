"""API keys. Only their hashes are stored."""

import hashlib
import os
import secrets
import socket
from typing import Any

import sqlalchemy as sa

from nightdesk.access import audit
from nightdesk.access.callers import ADMIN, Caller, Terms
from nightdesk.errors import Conflict, NotFound
from nightdesk.settings import Settings
from nightdesk_memory.database import Database
from nightdesk_memory.schema import keys, sessions


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self.database = database

    def install_admin(self, settings: Settings) -> None:
        """Makes a key at first start, unless the settings give one. Homes that share a database each keep theirs."""
        if not settings.current_admin_key():
            with open(settings.admin_key_file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(f"{_new_secret()}\n")
        secret, terms = settings.current_admin_key(), Terms(name=ADMIN, role="admin", rate_limit=None)
        with self.database.write() as connection:
            if connection.scalar(sa.select(keys.c.id).where(keys.c.hash == hashed(secret))):
                return
            if not connection.scalar(sa.select(keys.c.id).where(keys.c.id == ADMIN)):
                _insert(connection, ADMIN, secret, terms, "")
            elif self.database.is_shared and not settings.admin_key:
                terms.name = f"{ADMIN} on {socket.gethostname()}"
                _insert(connection, secrets.token_hex(8), secret, terms, "")
            else:
                connection.execute(keys.update().where(keys.c.id == ADMIN), {"hash": hashed(secret)})
                connection.execute(sessions.delete().where(sessions.c.key == ADMIN))
                audit.append(connection, "", "key.replaced", ADMIN)

    def add(self, terms: Terms, by: Caller) -> tuple[Caller, str]:
        key, secret = secrets.token_hex(8), _new_secret()
        with self.database.write() as connection:
            _insert(connection, key, secret, terms, by.id)
        return self.get(key), secret

    def edit(self, key: str, changed: dict[str, Any], by: Caller) -> Caller:
        """A key cannot lose rights to text, since its runs, memories and workspace may hold that text."""
        old = self.get(key)
        new = Terms(**old.model_dump(include=set(Terms.model_fields)) | changed)
        is_narrower = new.collections is not None and not (
            old.is_limited and {*(old.collections or [])} <= {*new.collections}
        )
        if is_narrower or (new.role == "admin") != old.is_admin:
            raise Conflict("A key cannot lose collections, or change to or from admin. Revoke it, and make a new one.")
        if key == ADMIN and new.expires:
            raise Conflict("The first admin key cannot expire.")
        with self.database.write() as connection:
            connection.execute(keys.update().where(keys.c.id == key), _row(connection, key, new))
            audit.append(connection, by.id, "key.changed", key, detail=new.model_dump_json())
        return self.get(key)

    def revoke(self, key: str, by: Caller) -> None:
        if self.get(key).id == ADMIN:
            raise Conflict(
                "To replace the first admin key, change NIGHTDESK_ADMIN_KEY or delete admin.key, and restart."
            )
        with self.database.write() as connection:
            connection.execute(keys.update().where(keys.c.id == key), {"revoked": True, "user": None})
            audit.append(connection, by.id, "key.revoked", key)

    def get(self, key: str) -> Caller:
        for found in self.where(keys.c.id == key):
            return found
        raise NotFound(f"There is no key with the id {key[:100]}.")

    def with_secret(self, secret: str) -> Caller | None:
        return next(iter(self.where(keys.c.hash == hashed(secret))), None)

    def of_user(self, user: str) -> Caller | None:
        return next(iter(self.where(keys.c.user == user.casefold())), None)

    def where(self, *conditions: sa.ColumnElement[bool]) -> list[Caller]:
        rows = self.database.rows(sa.select(keys).where(*conditions).order_by(keys.c.created))
        return [Caller(**row.terms, id=row.id, created=row.created, revoked=row.revoked) for row in rows]


def _new_secret() -> str:
    return f"nd_{secrets.token_urlsafe(32)}"


def _row(connection: sa.Connection, key: str, terms: Terms) -> dict[str, Any]:
    user = terms.user and terms.user.casefold()
    if user and connection.scalar(sa.select(keys.c.id).where(keys.c.user == user, keys.c.id != key)):
        raise Conflict(f"Another key is for the user {terms.user}. Revoke that one first.")
    return {"user": user, "terms": terms.model_dump(mode="json")}


def _insert(connection: sa.Connection, key: str, secret: str, terms: Terms, by: str) -> None:
    connection.execute(keys.insert(), _row(connection, key, terms) | {"id": key, "hash": hashed(secret)})
    audit.append(connection, by, "key.created", key, detail=terms.model_dump_json())
