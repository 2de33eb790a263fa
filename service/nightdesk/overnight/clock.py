"""APScheduler only ticks. What is due, and whether it has been done, is in the database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from logging import ERROR, getLogger

from nightdesk.errors import may_pass
from nightdesk.overnight.outbox import Outbox
from nightdesk.overnight.schedules import Schedules
from nightdesk_memory.schema import now


@contextmanager
def ticking(schedules: Schedules, outbox: Outbox) -> Iterator[None]:
    from apscheduler.schedulers.background import BackgroundScheduler

    getLogger("apscheduler").setLevel(ERROR)  # it warns whenever a slow delivery makes it skip a tick
    clock = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for work in (schedules.fire_due, outbox.collect, outbox.send_due):
        clock.add_job(_tick, "interval", [work], seconds=1)
    clock.start()
    try:
        yield
    finally:
        clock.shutdown()


def _tick(work: Callable[[datetime], None]) -> None:
    try:
        work(now())
    except Exception as error:
        if not may_pass(error):  # the dispatcher reports such trouble, and the next tick tries again
            raise
