"""When a cron line next falls due, by the wall clock of its zone.

As in cron itself, a line with fixed hours runs once on the days when clocks change, and any other follows real time.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter
from pydantic import AfterValidator, Field

LARGEST_CLOCK_CHANGE = timedelta(hours=3)


def next_time(cron: str, timezone: str, after: datetime) -> datetime:
    """Both times are UTC without a zone."""
    zone, is_hourly = ZoneInfo(timezone), cron == "@hourly" or (not cron.startswith("@") and cron.split()[1] == "*")
    offsets = {local(after + side * LARGEST_CLOCK_CHANGE, timezone).utcoffset() for side in (-1, 1)}
    margin = LARGEST_CLOCK_CHANGE * (len(offsets) > 1)
    walls, best = croniter(cron, local(after, timezone).replace(tzinfo=None) - margin), None
    while True:
        wall = walls.get_next(datetime)
        if best and wall > local(best, timezone).replace(tzinfo=None) + margin:
            return best
        first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC).replace(tzinfo=None) for fold in (0, 1))
        is_skipped = second < first
        for instant in [first] if not is_hourly else [] if is_skipped else [first, second]:
            best = min(best or instant, instant) if instant > after else best


def times(cron: str, timezone: str, after: datetime) -> Iterator[datetime]:
    while True:
        yield (after := next_time(cron, timezone, after))


def local(moment: datetime, timezone: str) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(timezone))


def _checked_line(line: str) -> str:
    line = " ".join(line.lower().split())
    if not line.startswith("@") and len(line.split()) != 5:
        raise ValueError("must have five fields (minute, hour, day, month, weekday), or be a name such as @daily")
    try:
        if any(field.startswith(("r", "h")) for field in line.split()):
            raise CroniterError("random fields are not supported")
        croniter(line, datetime(2001, 1, 1)).get_next()
    except (CroniterError, ValueError) as error:
        raise ValueError(f"is not a cron line that ever falls due ({error})") from None
    return line


def _checked_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError("must be an IANA time zone, such as Europe/Berlin") from None
    return name


Cron = Annotated[str, Field(max_length=200, examples=["30 2 * * 1-5"]), AfterValidator(_checked_line)]
Zone = Annotated[str, Field(max_length=100), AfterValidator(_checked_zone)]
