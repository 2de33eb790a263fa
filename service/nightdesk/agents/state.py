"""What a task has done so far, and the two ways in which it stops to wait."""

from typing import Literal

from pydantic import BaseModel, JsonValue

ToolName = Literal["search", "read", "ask", "memory", "python", "terminal", "skill", "mcp", "delegate", "finish"]


class Step(BaseModel):
    """Only the runtime writes these."""

    tool: ToolName
    input: str = ""
    result: str = ""
    ok: bool = True


class TaskState(BaseModel):
    steps: list[Step] = []
    facts: dict[str, str | None] = {}  # each question or subtask, with its answer
    pages: dict[str, str] = {}  # the start of what each address gave
    next: Step | None = None  # it waits for approval, or for subordinates
    approved: dict[str, str | None] = {}  # each action, with a person's edit
    withheld: list[ToolName] = []
    guide: str = ""  # a skill's instructions
    code: str = ""  # what gave the result
    calls: dict[str, JsonValue] = {}  # what its host functions returned
    has_result: bool = False

    def tried(self, tool: ToolName) -> list[Step]:
        return [step for step in self.steps if step.tool == tool]


class NeedsApproval(Exception):
    """Its message is the exact action, which ends with the part that a person may edit."""

    def __init__(self, start: str, editable: str | None = None, kind: Literal["action", "result"] = "action") -> None:
        super().__init__(f"{start}{editable or ''}")
        self.editable, self.kind = editable, kind


class Delegates(Exception):
    def __init__(self, subtasks: list[str], are_look_ups: bool) -> None:
        self.subtasks, self.are_look_ups = subtasks, are_look_ups
