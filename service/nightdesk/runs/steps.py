"""Takes a run through its stages. A step can be repeated after a crash without doing anything twice."""

import logging
import threading
import time
from dataclasses import dataclass, field, replace
from functools import partial

from nightdesk.access import audit
from nightdesk.access.callers import Caller
from nightdesk.access.keys import Keys
from nightdesk.agents.context import Workshop
from nightdesk.errors import Cancelled, may_pass
from nightdesk.monitoring import Monitor
from nightdesk.research.tools import Tools
from nightdesk.runs.entry import Entry
from nightdesk.runs.job import Job, Stage
from nightdesk.runs.ledger import Ledger, Overtaken
from nightdesk.runs.patience import postpone
from nightdesk.runs.plans import PLANS, STAGES, name_of, oversight
from nightdesk.runs.plans.watching import compare_with_last_time
from nightdesk.runs.recording import Recording, StepRecord
from nightdesk.runs.records import ENDED, Usage
from nightdesk.tape import Recorder
from nightdesk.trail import Trail
from nightdesk_memory.schema import now, runs

log = logging.getLogger(__name__)
PAUSE_IN_TROUBLE = 2.0


@dataclass
class Steps:
    ledger: Ledger
    tools: Tools
    workshop: Workshop
    keys: Keys
    monitor: Monitor
    _cancels: dict[str, threading.Event] = field(default_factory=dict)
    _charged_until: dict[str, float] = field(default_factory=dict)
    _is_stopping: bool = False

    def advance(self, run: str, leg: int) -> bool:
        """Takes the run's next step. False once the run has ended, or has stopped to wait."""
        while True:
            try:
                return self._advance(run, leg)
            except Overtaken:
                continue
            except Exception as error:
                if not may_pass(error):
                    raise
                if self._is_stopping:
                    raise SystemExit from None
                log.error("The database is away or the disk is full. Run %s goes on when that has passed.", run)
                time.sleep(PAUSE_IN_TROUBLE)

    def _advance(self, run: str, leg: int) -> bool:
        entry = self.ledger.get(run)
        if entry.status in ENDED or entry.leg != leg:
            return False
        if not (caller := self.keys.get(entry.key)).is_valid:
            self.fail(run, "The key that started this run has been revoked, or has expired.")
            return False
        if entry.status != "running":
            self.ledger.set_status(run, "running")
        if stage := _next_stage(entry):
            if self._do(stage, entry, caller).waits:
                return False
            if _next_stage(entry):
                return True
        if not entry.progress.is_compared and postpone(entry, self.tools, self.ledger):
            return False
        if entry.schedule and not entry.progress.is_compared:
            self._do(compare_with_last_time, entry, caller)
        if oversight.must_be_signed_off(entry):
            self._do(oversight.ask_to_sign_off, entry, caller)
        else:
            self._finish(entry)
        return False

    def job(self, entry: Entry, caller: Caller, trail: Trail) -> Job:
        tools = replace(self.tools.seen_by(caller), tape=trail.tape)
        return Job(entry, caller, trail, tools, self.workshop.seen_by(caller), self.ledger)

    def fail(self, run: str, cause: str) -> None:
        entry = self.ledger.get(run)
        entry.progress.outcome, entry.progress.error = "error", cause
        self._finish(entry)

    def cancel(self, run: str) -> None:
        self.ledger.set_status(run, "cancelled")
        self._cancels.get(run, threading.Event()).set()
        for child in self.ledger.children(run):
            self.cancel(child.id)

    def interrupt_cancelled(self) -> None:
        """Those that are at work here, and have been cancelled through another process."""
        at_work = list(self._cancels)
        for entry in self.ledger.where(runs.c.id.in_(at_work), runs.c.status == "cancelled") if at_work else []:
            self.cancel(entry.id)

    def interrupt_all(self) -> None:
        """Steps end unrecorded, so the next start repeats them."""
        self._is_stopping = True
        for cancelled in list(self._cancels.values()):
            cancelled.set()

    def _do(self, stage: Stage, entry: Entry, caller: Caller) -> Job:
        """Hands the stage what is left of the budget, and stores its result or failure."""
        started, moment, lineage, tape = time.monotonic(), now(), self.ledger.lineage(entry), Recorder()
        job, gateway = self.job(entry, caller, trail := self._trail(lineage, tape)), self.tools.gateway
        before = entry.progress.model_dump(mode="json")
        recording = Recording(model=(gateway.model, *gateway.traits), calls_left=trail.model_calls_left)
        self._cancels[entry.id] = trail.cancelled
        if self._is_stopping or any(run.status in ENDED for run in lineage):
            trail.cancelled.set()
        try:
            with self.tools.embedding.yielding():
                job.perform(stage)
        except Cancelled:
            if self._is_stopping:
                raise SystemExit from None
            self.cancel(entry.id)
        finally:
            self._cancels.pop(entry.id, None)
        spent, name = Usage.of(trail.calls, time.monotonic() - started), name_of(stage)
        entry.progress.usage += spent
        recording.start = None if entry.step else before
        if name in STAGES and not job.was_cut_short:
            recording.reel = tape.reel
        else:
            recording.changes = {k: v for k, v in entry.progress.model_dump(mode="json").items() if v != before[k]}
        record = StepRecord(
            name=name, started=moment, seconds=round(spent.seconds, 4), calls=trail.calls, recording=recording
        )
        if entry.parent:  # children that work side by side spend the same seconds
            spent.seconds = time.monotonic() - max(started, self._charged_until.get(entry.parent, 0))
            self._charged_until[entry.parent] = time.monotonic()
        self._charged_until.pop(entry.id, None)
        self.ledger.save(entry, trail.versions_read, record, spent, job)
        self.monitor.took_step(entry.id, lineage[-1].id, name, moment, trail.calls)
        if job.approval and entry.parent:
            self.ledger.emit([run.id for run in lineage[1:]], "waiting", "A subordinate waits for approval")
        return job

    def _trail(self, lineage: list[Entry], tape: Recorder) -> Trail:
        """Time in the queue, or while the service is down, is not charged."""
        entry, root = lineage[0], lineage[-1]
        request, used, progress = root.asked, root.progress.usage, entry.progress
        finish_by, seconds = root.unattended and root.unattended.finish_by, request.seconds - used.seconds
        if finish_by:
            seconds = min(seconds, (finish_by - now()).total_seconds())
        is_out_of_tokens = request.budget.tokens and used.tokens >= request.budget.tokens

        def to_the_audit_log(action: str, target: str, text: str) -> None:
            audit.write(self.ledger.database, entry.key, action, target, entry.id, text and audit.digest(text))

        return Trail(
            deadline=time.monotonic() + seconds,
            model_calls_left=0 if progress.model_is_off or is_out_of_tokens else request.model_calls - used.model_calls,
            priority=2 if root.unattended else 0 if request.kind == "ask" else 1,
            private=progress.private,
            emit=partial(self.ledger.emit, [run.id for run in lineage]),
            audit=to_the_audit_log,
            tape=tape,
            versions_read=self.ledger.sources(entry.id) if entry.step or entry.parent else set(),
            notices=progress.notices,
            sent=progress.sent,
        )

    def _finish(self, entry: Entry) -> None:
        progress = entry.progress
        progress.conclude()
        self.ledger.set_status(
            entry.id, "failed" if progress.outcome in ("error", "search_unavailable") else "done", progress
        )
        if not entry.parent:
            self.monitor.ended(entry.id, entry.key, entry.request.kind, str(progress.outcome), progress.usage.seconds)


def _next_stage(entry: Entry) -> Stage | None:
    progress = entry.progress
    if progress.awaits_approval:
        return oversight.take_decision
    if progress.outcome is not None or progress.stage >= len(PLANS[progress.plan]):
        return None
    return oversight.ask_to_browse if oversight.must_ask_to_browse(entry) else PLANS[progress.plan][progress.stage]
