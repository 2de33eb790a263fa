"""The failures that we expect. Each message names the cause and, where there is one, the cure."""

from collections.abc import Mapping
from typing import Any

DISK_FULL = "The disk is full, so this could not be stored. What was stored before is intact. Free some space."


def described(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors, without the names of its own validators."""
    place = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))[:100]
    return ": ".join(filter(None, [place, fault["msg"].removeprefix("Value error, ")]))


def is_disk_full(error: BaseException) -> bool:
    """In the words of SQLite, and of the system, which PostgreSQL and the indexes pass on."""
    cause = str(getattr(error, "orig", error))
    return "database or disk is full" in cause or "No space left on device" in cause


def may_pass(error: BaseException) -> bool:
    """Trouble with the storage, which is no fault of the work that met it."""
    from nightdesk_memory.database import is_away

    return is_disk_full(error) or is_away(error)


class NightdeskError(Exception):
    http_status = 500


class InvalidInput(NightdeskError):
    http_status = 422


class Forbidden(NightdeskError):
    http_status = 403


class NotFound(NightdeskError):
    http_status = 404


class Conflict(NightdeskError):
    http_status = 409


class TooMany(NightdeskError):
    http_status = 429


class SetupError(NightdeskError):
    """Something that the service needs is missing and could not be fetched or started."""


class Unreadable(NightdeskError):
    """A file or page gave no text."""


class Gone(Unreadable):
    """The server says that there is no such page."""


class Refused(Unreadable):
    """A request was not sent, because of where it would go or what it could reveal."""


class SearchUnavailable(NightdeskError):
    pass


class ModelError(NightdeskError):
    pass


class ModelAway(ModelError):
    """A problem that may pass."""


class PromptTooLong(ModelError):
    pass


class OutOfBudget(NightdeskError):
    pass


class Cancelled(NightdeskError):
    pass
