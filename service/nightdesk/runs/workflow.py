"""Each leg of a run is a DBOS workflow, so it resumes at its last finished step after any crash.

A run that must wait ends its leg, and so holds neither a thread nor a place in a queue.
"""

import contextlib
import logging
import threading

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from nightdesk.errors import may_pass
from nightdesk.runs.entry import Entry
from nightdesk.runs.presence import Presence
from nightdesk.runs.steps import Steps

log = logging.getLogger(__name__)
QUEUES = {"questions": 4, "background": 2, "batches": 1}  # how many at once; long work never takes a question's place
MOST_CRASHES = 25
# A hash of the source, DBOS's default, would strand unfinished runs at every upgrade.
APPLICATION_VERSION = "1"


class Workflows:
    def __init__(self, steps: Steps, engine: sa.Engine, presence: Presence) -> None:
        self.steps, self.ledger, self.presence = steps, steps.ledger, presence
        self._has_news, self._is_stopped = threading.Event(), False
        DBOS(
            config={
                "name": "nightdesk",
                "system_database_url": engine.url.render_as_string(hide_password=False),
                "system_database_engine": engine,
                "application_version": APPLICATION_VERSION,
                "executor_id": presence.home,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name="leg", max_recovery_attempts=MOST_CRASHES)
        def work(run: str, leg: int) -> None:
            try:
                while DBOS.run_step({"name": "advance"}, steps.advance, run, leg):
                    pass
            except Exception as error:
                steps.fail(run, f"The run's progress could not be stored ({type(error).__name__}).")
                raise
            finally:
                self.wake()

        self._work = work
        DBOS.launch()
        for name, at_once in QUEUES.items():
            DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=0.25)
        self._give_up_on_crashers()
        self._keep_in_touch()
        self._dispatcher = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)
        self._dispatcher.start()

    def wake(self) -> None:
        """Tells the dispatcher that a run may have become due."""
        self._has_news.set()

    def stop(self) -> None:
        self._is_stopped = True
        self.wake()
        self._dispatcher.join()
        self.steps.interrupt_all()
        DBOS.destroy(destroy_registry=True)
        with contextlib.suppress(sa.exc.DBAPIError):  # the others then notice the silence
            self.presence.leave()

    def _dispatch(self) -> None:
        while not self._is_stopped:
            self._has_news.clear()
            try:
                if self.presence.is_due:
                    self._keep_in_touch()
                self.steps.interrupt_cancelled()
                self.ledger.release_held(self.presence.count)
                due = self.ledger.due(50)
                for entry in due:
                    self._enqueue(entry)
                for name in QUEUES:
                    DBOS.wake_queue(name)
                if due:
                    self.ledger.mark_queued(due)
                    continue
            except Exception as error:
                log.error("Runs could not be queued; trying again shortly.", exc_info=not may_pass(error))
            self._has_news.wait(1)

    def _keep_in_touch(self) -> None:
        """Takes over from the dead, and shares the work on prompts and vectors with the living."""
        if gone := self.presence.beat():
            DBOS.recover_workflows(gone)
            self._give_up_on_crashers()
            self.presence.forget(gone)
        self.steps.tools.gateway.prompts.publish_files()
        self.steps.tools.embedding.wake()

    def _enqueue(self, entry: Entry) -> None:
        """Queuing a leg a second time does nothing. Work that has begun goes before work that has not."""
        is_urgent = entry.progress.plan in ("ask", "skill") and not entry.schedule
        queue = "batches" if entry.batch else "questions" if is_urgent else "background"
        with (
            SetWorkflowID(f"{entry.id}.{entry.leg}"),
            SetEnqueueOptions(priority=1 if entry.parent or entry.leg else 3 if entry.unattended else 2),
        ):
            DBOS.enqueue_workflow(queue, self._work, entry.id, entry.leg)

    def _give_up_on_crashers(self) -> None:
        """DBOS resumes all others by itself."""
        for entry in self.ledger.in_flight():
            workflow = DBOS.get_workflow_status(f"{entry.id}.{entry.leg}")
            if workflow and workflow.status in ("ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"):
                self.steps.fail(entry.id, "The run could not be resumed after the service had stopped.")
