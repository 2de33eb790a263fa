"""A run is a DBOS workflow, so it resumes at its last finished step after any crash."""

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from nightdesk.runs.steps import Steps

QUEUE = "runs"
AT_ONCE = 4
MOST_CRASHES = 25
# A hash of the source, DBOS's default, would strand unfinished runs at every upgrade.
APPLICATION_VERSION = "1"


class Workflows:
    def __init__(self, steps: Steps, engine: sa.Engine) -> None:
        self.steps = steps
        DBOS(
            config={
                "name": "nightdesk",
                "system_database_url": engine.url.render_as_string(hide_password=False),
                "system_database_engine": engine,
                "application_version": APPLICATION_VERSION,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name="research", max_recovery_attempts=MOST_CRASHES)
        def research(run: str) -> None:
            try:
                searches, sections = DBOS.run_step({"name": "begin"}, steps.begin, run)
                # All web work comes first, in a context that has read no private text.
                for index in range(searches):
                    DBOS.run_step({"name": "browse"}, steps.browse, run, index)
                for index in range(sections):
                    DBOS.run_step({"name": "write"}, steps.write, run, index)
                DBOS.run_step({"name": "finish"}, steps.finish, run)
            except Exception as error:
                steps.fail(run, f"The run's progress could not be stored ({type(error).__name__}).")
                raise
            finally:
                DBOS.wake_queue(QUEUE)

        self._research = research
        DBOS.launch()
        DBOS.register_queue(QUEUE, worker_concurrency=AT_ONCE, polling_interval_sec=0.25)
        for run in steps.ledger.unfinished():
            self._recover(run)

    def start(self, run: str) -> None:
        """Starting a run a second time does nothing."""
        is_question = self.steps.ledger.get(run).request.kind == "ask"
        with SetWorkflowID(run), SetEnqueueOptions(priority=1 if is_question else 2):
            DBOS.enqueue_workflow(QUEUE, self._research, run)
        DBOS.wake_queue(QUEUE)

    def stop(self) -> None:
        self.steps.interrupt_all()
        DBOS.destroy(destroy_registry=True)

    def _recover(self, run: str) -> None:
        """DBOS resumes the rest by itself."""
        workflow = DBOS.get_workflow_status(run)
        if workflow is None:
            self.start(run)
        elif workflow.status in ("ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"):
            self.steps.fail(run, "The run could not be resumed after the service had stopped.")
