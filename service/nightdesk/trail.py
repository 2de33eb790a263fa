"""What one step of a run may still spend, and the record of what it has read, asked and noticed."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from nightdesk.errors import Cancelled, OutOfBudget
from nightdesk_memory.corpus import Taping, untaped
from nightdesk_memory.passage import Passage
from nightdesk_memory.schema import now

CallKind = Literal["model", "tool", "search", "fetch"]


class Call(BaseModel):
    kind: CallKind
    name: str = Field(description="The model, the tool or the host.")
    input: str | None = Field(description="Null, like `output`, once a source that the run read has been deleted.")
    output: str | None = ""
    started: datetime = Field(default_factory=now)
    seconds: float = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass
class Trail:
    deadline: float  # on the monotonic clock
    model_calls_left: int = 0
    priority: int = 0  # lower goes first
    private: bool = False  # the run has read private text, so nothing more may be sent out
    emit: Callable[[str, str], None] = lambda kind, message: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    versions_read: set[int] = field(default_factory=set)
    audit: Callable[[str, str, str], None] = lambda action, target, text: None
    tape: Taping = untaped
    calls: list[Call] = field(default_factory=list)
    model_was_away: bool = False
    notices: list[str] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)  # every query and address that left the machine

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled("The run was cancelled.")
        if self.seconds_left <= 0:
            raise OutOfBudget("The run used up its time. Allow more with budget.seconds.")

    def read(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self.versions_read.add(passage.version_id)
            self.private |= not passage.public

    def notice(self, message: str) -> None:
        """Something that the reader of the result must know."""
        if message not in self.notices:
            self.notices.append(message)

    @contextmanager
    def calling(self, kind: CallKind, name: str, text: str = "") -> Iterator[Call]:
        """The audit log has it before it happens, and the transcript afterwards."""
        self.audit(kind, name, text)
        self.calls.append(call := Call(kind=kind, name=name, input=text))
        self.sent += [text] * (kind in ("search", "fetch"))
        started = time.monotonic()
        try:
            yield call
        finally:
            call.seconds = round(time.monotonic() - started, 4)

    def wait_for[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Runs network work, and hangs up on it as soon as the run is cancelled or out of time."""

        async def watch() -> T:
            task = asyncio.ensure_future(work)
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                self.check()
            return task.result()

        loop = asyncio.new_event_loop()
        try:
            return loop.run_until_complete(watch())
        finally:  # unlike asyncio.run, this does not wait for a name lookup that hangs in a thread
            if tasks := asyncio.all_tasks(loop):
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()
