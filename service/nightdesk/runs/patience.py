"""A run that nobody waits for is tried again later, instead of making do without the web or the model."""

from datetime import timedelta

from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.ledger import Ledger, restart
from nightdesk_memory.schema import now

PATIENCE = timedelta(hours=3)
FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=10), timedelta(minutes=15)
RETRIES_AFTER_AN_ERROR = 2  # for a schedule; a batch's owner retries its errors


def pause_after(attempts: int) -> timedelta:
    return min(FIRST_PAUSE * (1 << min(attempts, 20)), LONGEST_PAUSE)


def postpone(entry: Entry, tools: Tools, ledger: Ledger) -> bool:
    terms = entry.unattended
    if terms is None or not (cause := _passing_trouble(entry, terms.attempts, tools)):
        return False
    due, terms.retry_until = now() + pause_after(terms.attempts), terms.retry_until or now() + PATIENCE
    if due >= terms.retry_until:
        return False
    terms.attempts += 1
    with ledger.database.write() as connection:
        restart(connection, entry, terms, f"{cause} The next try is at {due:%H:%M:%S} UTC.", due=due)
    return True


def _passing_trouble(entry: Entry, attempts: int, tools: Tools) -> str | None:
    progress = entry.progress
    if (
        progress.task.approved or progress.is_signed_off or progress.outcome == "denied"
    ):  # what a person approved once is not done twice
        return None
    if progress.web_failed and not progress.ran_out and (tools.web.searxng.url or progress.plan == "page"):
        return "The web could not be searched or read."
    if progress.model_was_away:
        return "Ollama does not answer."
    if progress.outcome == "error" and entry.schedule and attempts < RETRIES_AFTER_AN_ERROR:
        return "The run failed."
    return None
