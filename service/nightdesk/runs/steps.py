"""Takes a run through its stages. A step can be repeated after a crash without doing anything twice."""

import logging
import threading
import time
from dataclasses import dataclass, field
from functools import partial

from nightdesk.agents.context import Workshop
from nightdesk.errors import Cancelled, NightdeskError, OutOfBudget, is_disk_full
from nightdesk.research.tools import Tools
from nightdesk.runs import approvals
from nightdesk.runs.entry import Entry
from nightdesk.runs.job import Job, Stage
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.patience import postpone
from nightdesk.runs.plans import PLANS
from nightdesk.runs.plans.watching import compare_with_last_time
from nightdesk.runs.records import ENDED, Progress, Usage
from nightdesk.trail import Trail
from nightdesk_memory.schema import now

log = logging.getLogger(__name__)
PAUSE_WHEN_FULL = 2.0
OUT_OF_TIME = "The run used up its time. Allow more with budget.seconds."
NO_WEB = "The web could not be searched or read, so this does not mean that there is no answer."


@dataclass
class Steps:
    ledger: Ledger
    tools: Tools
    workshop: Workshop
    _cancels: dict[str, threading.Event] = field(default_factory=dict)
    _charged_until: dict[str, float] = field(default_factory=dict)
    _is_stopping: bool = False

    def advance(self, run: str, leg: int) -> bool:
        """Does the run's next stage. False once the run has ended, or has stopped to wait."""
        while True:
            try:
                return self._advance(run, leg)
            except Exception as error:
                if not is_disk_full(error):
                    raise
                if self._is_stopping:
                    raise SystemExit from None
                log.error("The disk is full. Run %s goes on when there is room.", run)
                time.sleep(PAUSE_WHEN_FULL)

    def _advance(self, run: str, leg: int) -> bool:
        entry = self.ledger.get(run)
        if entry.status in ENDED or entry.leg != leg:
            return False
        if entry.status != "running":
            self.ledger.set_status(run, "running")
        progress = entry.progress
        if progress.awaits_approval:
            self._take_decision(entry)
        if progress.outcome is None and progress.stage < len(PLANS[progress.plan]):
            job = self._do(PLANS[progress.plan][progress.stage], entry)
            if job.children or job.approval:
                return False
            if progress.outcome is None and progress.stage < len(PLANS[progress.plan]):
                return True
        if not progress.is_compared and postpone(entry, self.tools, self.ledger):
            return False
        if entry.schedule and not progress.is_compared:
            self._do(compare_with_last_time, entry)
        self._finish(entry)
        return False

    def fail(self, run: str, cause: str) -> None:
        progress = self.ledger.get(run).progress
        progress.outcome, progress.error = "error", cause
        self.ledger.set_status(run, "failed", progress)

    def cancel(self, run: str) -> None:
        self.ledger.set_status(run, "cancelled")
        self._cancels.get(run, threading.Event()).set()
        for child in self.ledger.children(run):
            self.cancel(child.id)

    def interrupt_all(self) -> None:
        """Steps end unrecorded, so the next start repeats them."""
        self._is_stopping = True
        for cancelled in list(self._cancels.values()):
            cancelled.set()

    def _do(self, stage: Stage, entry: Entry) -> Job:
        """Hands the stage what is left of the budget, and stores its result or failure."""
        progress, started, lineage = entry.progress, time.monotonic(), self.ledger.lineage(entry)
        job = Job(entry, trail := self._trail(lineage), self.tools, self.workshop, self.ledger)
        self._cancels[entry.id] = trail.cancelled
        if self._is_stopping or any(self.ledger.get(run.id).status in ENDED for run in lineage):
            trail.cancelled.set()
        try:
            with self.tools.embedding.yielding():
                stage(job)
        except Cancelled:
            if self._is_stopping:
                raise SystemExit from None
            self.cancel(entry.id)
        except OutOfBudget:
            progress.ran_out = True
        except NightdeskError as error:
            progress.outcome, progress.error = "error", str(error)
        except Exception as error:
            if is_disk_full(error):
                raise
            log.exception("Run %s failed", entry.id)
            progress.outcome = "error"
            progress.error = f"The run failed unexpectedly ({type(error).__name__}). The service's log has the details."
        finally:
            del self._cancels[entry.id]
        progress.stage += not job.repeats
        progress.awaits_approval = bool(job.approval)
        progress.private, progress.model_is_off = trail.private, trail.model_calls_left <= 0
        progress.sent = list(dict.fromkeys(trail.sent))
        spent = Usage(
            seconds=time.monotonic() - started,
            model_calls=len(trail.model_calls),
            prompt_tokens=sum(call.prompt_tokens for call in trail.model_calls),
            completion_tokens=sum(call.completion_tokens for call in trail.model_calls),
        )
        progress.usage += spent
        if entry.parent:  # children that work side by side spend the same seconds
            spent.seconds = time.monotonic() - max(started, self._charged_until.get(entry.parent, 0))
            self._charged_until[entry.parent] = time.monotonic()
        self._charged_until.pop(entry.id, None)
        self.ledger.save(entry, trail, spent, job)
        if job.approval and entry.parent:
            self.ledger.emit([run.id for run in lineage[1:]], "waiting", "A subordinate waits for approval")
        return job

    def _take_decision(self, entry: Entry) -> None:
        decided, progress = approvals.latest(self.ledger.database, entry.id), entry.progress
        if decided.approved:
            progress.task.approved.append(decided.action)
        else:
            progress.outcome = "denied"
            progress.error = "The action was refused." if decided.approved is False else "Nobody approved it in time."

    def _trail(self, lineage: list[Entry]) -> Trail:
        """Time in the queue, or while the service is down, is not charged."""
        entry, root = lineage[0], lineage[-1]
        request, used, progress = root.asked, root.progress.usage, entry.progress
        finish_by, seconds = root.unattended and root.unattended.finish_by, request.seconds - used.seconds
        if finish_by:
            seconds = min(seconds, (finish_by - now()).total_seconds())
        return Trail(
            deadline=time.monotonic() + seconds,
            model_calls_left=0 if progress.model_is_off else request.model_calls - used.model_calls,
            priority=2 if root.unattended else 0 if request.kind == "ask" else 1,
            private=progress.private,
            emit=partial(self.ledger.emit, [run.id for run in lineage]),
            versions_read=self.ledger.sources(entry.id) if progress.stage or entry.parent else set(),
            notices=progress.notices,
            sent=progress.sent,
        )

    def _finish(self, entry: Entry) -> None:
        progress = entry.progress
        if progress.outcome is None and progress.ran_out:
            progress.outcome, progress.error = "out_of_budget", OUT_OF_TIME
        elif progress.outcome is None and _has_a_result(progress):
            progress.outcome = "answered"
        elif progress.outcome is None:
            progress.outcome, progress.error = (
                ("search_unavailable", NO_WEB) if progress.web_failed else ("not_found", None)
            )
        has_failed = progress.outcome in ("error", "search_unavailable")
        self.ledger.set_status(entry.id, "failed" if has_failed else "done", progress)


def _has_a_result(progress: Progress) -> bool:
    if progress.plan in ("task", "skill", "repair"):
        return progress.task.has_result
    return bool(progress.crosscheck) or any(section.claims for section in progress.sections)
