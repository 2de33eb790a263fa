"""Browsers' sessions, and the links that start one. Only their hashes are stored."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from nightdesk.access import audit
from nightdesk.access.callers import Caller
from nightdesk.access.keys import Keys, hashed
from nightdesk_memory.schema import keys, now, sessions

SESSION_LIFETIME, LINK_LIFETIME = timedelta(days=14), timedelta(hours=1)


class Sessions:
    def __init__(self, keys: Keys) -> None:
        self.keys, self.database = keys, keys.database

    def open(self, caller: Caller, is_link: bool = False) -> str:
        token, expires = secrets.token_urlsafe(32), now() + (LINK_LIFETIME if is_link else SESSION_LIFETIME)
        with self.database.write() as connection:
            connection.execute(sessions.delete().where(sessions.c.expires < now()))
            row = {"hash": hashed(token), "key": caller.id, "is_link": is_link, "expires": expires}
            connection.execute(sessions.insert(), row)
            audit.append(connection, caller.id, "link.made" if is_link else "signed.in", caller.id)
        return token

    def caller(self, token: str) -> Caller | None:
        key = sa.select(sessions.c.key).where(_is_current(token), ~sessions.c.is_link)
        return next(iter(self.keys.where(keys.c.id.in_(key))), None)

    def redeem(self, link: str) -> Caller | None:
        with self.database.write() as connection:
            key = connection.scalar(
                sessions.delete().where(_is_current(link), sessions.c.is_link).returning(sessions.c.key)
            )
        return self.keys.get(key) if key else None

    def close(self, token: str) -> None:
        with self.database.write() as connection:
            connection.execute(sessions.delete().where(sessions.c.hash == hashed(token)))


def _is_current(token: str) -> sa.ColumnElement[bool]:
    return (sessions.c.hash == hashed(token)) & (sessions.c.expires > now())
