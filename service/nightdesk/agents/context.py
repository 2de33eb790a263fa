"""What a task works with: its caller's rights and reach, and nothing of any other task."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nightdesk.access.callers import Caller, Oversight
from nightdesk.agents.credentials import Credentials
from nightdesk.agents.skillbook import Skillbook
from nightdesk.agents.state import NeedsApproval, TaskState
from nightdesk.agents.toolbox import Toolbox
from nightdesk.research.claims import Section
from nightdesk.research.tools import Tools
from nightdesk.sources.formats.parsed import decode
from nightdesk.trail import Trail
from nightdesk_memory.corpus import Corpus
from nightdesk_memory.library import Document
from nightdesk_skills.sandbox.python import PythonSandbox
from nightdesk_skills.sandbox.terminal import Terminal

_FILE_NAME = re.compile(r"(?<![\w/.:-])[\w][\w./-]*\.[A-Za-z]\w{0,5}\b")
URL = re.compile(r"https?://[^\s\"'<>`]*[^\s\"'<>`.,;:?)]")


@dataclass
class Workshop:
    """The parts that all tasks share."""

    python: PythonSandbox
    terminal: Terminal | None
    skills: Skillbook
    credentials: Credentials | None
    toolbox: Toolbox | None
    package_source: str | None

    def seen_by(self, caller: Caller) -> Workshop:
        own = replace(self, skills=self.skills.seen_by(caller))
        if caller.is_limited:
            own.credentials = own.toolbox = None
            own.terminal = None if self.terminal and self.terminal.sidecar else self.terminal  # it holds all workspaces
        return own

    def terminal_problem(self, trail: Trail) -> str | None:
        withheld = "a key that is limited to some collections cannot use the shared sidecar."
        return trail.tape("terminal's state", None, lambda: self.terminal.problem() if self.terminal else withheld)


@dataclass
class Context:
    text: str
    state: TaskState
    trail: Trail
    tools: Tools
    workshop: Workshop
    key: str
    collections: list[str]
    web: bool
    memory: bool
    learns: bool
    oversight: Oversight
    has_standing_approval: bool
    may_delegate: bool
    is_a_look_up: bool  # its superior has made it one plain question
    corpus: Callable[[], Corpus]
    browse: Callable[[Sequence[str]], None]
    subordinates: Callable[[], dict[str, str | None]]  # each subtask, with its short result
    sections: list[Section]  # the evidence behind what it has looked up
    files: dict[str, bytes] = field(default_factory=dict)  # what it has made in this step
    output: Any = None
    skill_used: str | None = None

    def permitted(self, start: str, text: str) -> str:
        """For a risky action: its text, or what a person has made of it. Raises to wait for one."""
        if self.has_standing_approval and self.oversight != "always":
            self.trail.audit("approval.standing", self.skill_used or "", start + text)
        elif self.oversight != "never" and start + text not in self.state.approved:
            raise NeedsApproval(start, text)
        text = self.state.approved.get(start + text) or text
        self.trail.audit("risky.action", start.split()[0].strip(":").lower(), text)
        return text

    def mention(self, action: str) -> None:
        """For an action that waits only where the approval is `always`."""
        if self.oversight == "always" and action not in self.state.approved:
            raise NeedsApproval(action)

    def succeed(self, output: Any) -> None:
        self.output, self.state.has_result = output, True

    def document(self, name: str) -> Document | None:
        """By its id, its name or the end of its path."""
        return self.tools.document(name, lambda: self._find(name))

    def _find(self, name: str) -> Document | None:
        library = self.tools.library
        found = [library.get(name), *(library.named(collection, name) for collection in self.collections)]
        return next(
            (d for d in [*found, *library.ending_in(name)] if d and d.version_id and d.collection in self.collections),
            None,
        )

    def read(self, document: Document) -> str:
        """A data file as it was saved, and any other as its extracted text."""
        assert document.version_id is not None
        self.trail.private = True
        self.trail.versions_read.add(document.version_id)
        library = self.tools.library
        is_kept = not (document.error or document.skipped) and library.get(document.id) == document
        original = library.original(document.id) if is_kept else None
        return decode(original) if original else library.version_text(document.version_id)

    def files_in(self, text: str) -> dict[str, Document]:
        names = dict.fromkeys(_FILE_NAME.findall(URL.sub("", text[:4000])))
        return {Path(name).name: document for name in names if (document := self.document(name))}

    @cached_property
    def named_files(self) -> dict[str, Document]:
        return self.files_in(self.text)

    def contents(self, documents: dict[str, Document]) -> dict[str, bytes]:
        return {name: self.read(document).encode() for name, document in documents.items()}
