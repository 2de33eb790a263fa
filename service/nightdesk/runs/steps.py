"""What a run does, step by step. Each step can be repeated after a crash without doing anything twice."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from nightdesk.errors import Cancelled, OutOfBudget
from nightdesk.research.ask import ask
from nightdesk.research.browse import browse
from nightdesk.research.report import topics_of, write_section
from nightdesk.research.tools import Tools
from nightdesk.runs.ledger import Entry, Ledger
from nightdesk.runs.records import ENDED, Progress
from nightdesk.trail import Trail

log = logging.getLogger(__name__)
WEB_SHARE = 0.6  # of the time budget; the rest is for reading what was fetched


@dataclass
class Steps:
    ledger: Ledger
    tools: Tools
    _cancels: dict[str, threading.Event] = field(default_factory=dict)
    _is_stopping: bool = False

    def begin(self, run: str) -> tuple[int, int]:
        """How many web steps and how many writing steps the run needs."""
        self.ledger.set_status(run, "running")
        entry = self.ledger.get(run)
        count = len(_queries(entry))
        return count if entry.progress.web else 0, count

    def browse(self, run: str, index: int) -> None:
        entry = self.ledger.get(run)
        if _is_over(entry) or entry.progress.web_failed:
            return
        with self._step(entry, WEB_SHARE) as trail:
            corpus = self.tools.corpus([], entry.progress.pages)
            try:
                entry.progress.web_failed = not browse(_queries(entry)[index], corpus, self.tools, trail)
            except OutOfBudget:
                entry.progress.web_failed = True
                trail.notice("The web could not be searched in full within the run's time budget.")
            entry.progress.pages = corpus.page_versions

    def write(self, run: str, index: int) -> None:
        entry = self.ledger.get(run)
        request, progress = entry.request, entry.progress
        if _is_over(entry) or len(progress.sections) > index:
            return
        with self._step(entry) as trail, self.tools.embedding.yielding():
            trail.check()
            trail.emit("read", f"Searching {progress.documents:,} documents and {len(progress.pages)} pages")
            corpus = self.tools.corpus(progress.collections, progress.pages)
            if request.kind == "ask":
                section = ask(request.input, corpus, self.tools, trail)
            else:
                topic = topics_of(request.input)[index]
                section = write_section(topic, request.depth, progress.sections, corpus, self.tools, trail)
            if not section.claims:
                section.gap = _why_nothing(progress, section.gap)
            progress.sections.append(section)

    def finish(self, run: str) -> None:
        progress = self.ledger.get(run).progress
        if progress.outcome is None:
            has_claims = any(section.claims for section in progress.sections)
            progress.outcome = (
                "answered" if has_claims else "search_unavailable" if progress.web_failed else "not_found"
            )
        if progress.outcome == "search_unavailable":
            progress.error = "The web could not be searched or read, so this does not mean that there is no answer."
        self.ledger.set_status(
            run, "failed" if progress.outcome in ("error", "search_unavailable") else "done", progress
        )

    def fail(self, run: str, cause: str) -> None:
        progress = self.ledger.get(run).progress
        progress.outcome, progress.error = "error", cause
        self.ledger.set_status(run, "failed", progress)

    def cancel(self, run: str) -> None:
        self.ledger.get(run)
        self.ledger.set_status(run, "cancelled")
        self._cancels.get(run, threading.Event()).set()

    def interrupt_all(self) -> None:
        """Steps end unrecorded, so the next start repeats them."""
        self._is_stopping = True
        for cancelled in list(self._cancels.values()):
            cancelled.set()

    @contextmanager
    def _step(self, entry: Entry, share: float = 1.0) -> Iterator[Trail]:
        """Hands out what is left of the budget, and stores the step's result or failure. Downtime is not charged."""
        request, progress, usage, started = entry.request, entry.progress, entry.progress.usage, time.monotonic()
        trail = Trail(
            deadline=started + share * request.seconds - usage.seconds,
            model_calls_left=0 if progress.model_is_off else request.model_calls - usage.model_calls,
            priority=0 if request.kind == "ask" else 1,
            private=progress.private,
            emit=partial(self.ledger.emit, entry.id),
            notices=progress.notices,
        )
        self._cancels[entry.id] = trail.cancelled
        if self._is_stopping or self.ledger.get(entry.id).status in ENDED:
            trail.cancelled.set()
        try:
            yield trail
        except Cancelled:
            if self._is_stopping:
                raise SystemExit from None
        except OutOfBudget as error:
            progress.outcome, progress.error = "out_of_budget", str(error)
        except Exception as error:
            log.exception("Run %s failed", entry.id)
            progress.outcome = "error"
            progress.error = f"The run failed unexpectedly ({type(error).__name__}). The service's log has the details."
        finally:
            del self._cancels[entry.id]
        progress.private, progress.model_is_off = trail.private, trail.model_calls_left <= 0
        usage.seconds = round(usage.seconds + time.monotonic() - started, 3)
        usage.model_calls += len(trail.model_calls)
        usage.prompt_tokens += sum(call.prompt_tokens for call in trail.model_calls)
        usage.completion_tokens += sum(call.completion_tokens for call in trail.model_calls)
        self.ledger.save(entry.id, progress, trail)


def _queries(entry: Entry) -> list[str]:
    text = entry.request.input
    return [text] if entry.request.kind == "ask" else [topic.query for topic in topics_of(text)]


def _is_over(entry: Entry) -> bool:
    return entry.status in ENDED or entry.progress.outcome is not None


def _why_nothing(progress: Progress, reason: str | None) -> str:
    if progress.documents or progress.pages:
        scope = f"Searched {progress.documents:,} documents" + (f" and {len(progress.pages)} pages" * progress.web)
        return f"Insufficient evidence. {reason} {scope}."
    if progress.web:
        return "" if progress.web_failed else "Insufficient evidence. The web search found no pages."
    which = f"The collection {', '.join(progress.collections)}" if progress.collections else "The library"
    return f"Insufficient evidence. {which} is empty: it holds no documents. Add some with `nightdesk add`."
