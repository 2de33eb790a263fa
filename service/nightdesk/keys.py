"""API keys. Only their hashes are stored."""

import hashlib
import os
import secrets

import sqlalchemy as sa

from nightdesk.settings import Settings
from nightdesk_memory.database import Database
from nightdesk_memory.schema import keys

ADMIN = "admin"


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def install_admin_key(database: Database, settings: Settings) -> None:
    """Makes a key at first start, unless the settings give one."""
    if not settings.admin_key and not settings.current_admin_key():
        with open(settings.admin_key_file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(f"nd_{secrets.token_urlsafe(32)}\n")
    row = {"hash": _hashed(settings.current_admin_key())}
    with database.write() as connection:
        if not connection.execute(keys.update().where(keys.c.id == ADMIN), row).rowcount:
            connection.execute(keys.insert(), row | {"id": ADMIN})


def key_id(database: Database, key: str) -> str | None:
    found: str | None = database.value(sa.select(keys.c.id).where(keys.c.hash == _hashed(key)))
    return found
