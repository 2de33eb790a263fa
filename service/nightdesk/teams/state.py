"""What a team has done so far."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from nightdesk.research.claims import Claim
from nightdesk.teams.definition import Task, Team

Ending = Literal["done", "condition", "settled", "turns", "time", "tokens", "model_calls"]


class Turn(BaseModel):
    task: str
    agent: str
    act: Literal["assign", "compute", "write", "review", "speak"]
    text: str = Field(description="What it passed on.")
    faults: list[str] = Field(default=[], description="What it said that did not pass the checks.")


class Work(BaseModel):
    """What has been looked up for a task, or what the task has come to."""

    claims: list[Claim] = []  # one that code has calculated may have no citation
    value: JsonValue = None  # what is not sentences: a calculation, JSON, code, or text that no source bears on
    code: str = ""  # what calculated the value
    faults: list[str] = []
    stand_ins: list[Claim] = []  # the notes that its refused sentences came nearest to
    is_unchecked: bool = False
    agent: str = ""


class TeamState(BaseModel):
    team: Team
    subjects: list[str]  # the values of its inputs
    agent: str | None = None  # who has the present task
    errand: str | None = None  # what a child run is doing for it
    findings: dict[str, Work] = {}  # by errand
    errands: dict[str, str] = {}  # by task; empty if it needed none
    drafts: list[Work] = []  # for the present task
    results: dict[str, list[Work]] = {}  # by task; a discussion's has one for each turn
    turns: list[Turn] = []
    remark: str = ""  # of the person who has sent the result back
    ended: Ending | None = None

    @property
    def name(self) -> str:
        """Of the present task."""
        return next(name for name in self.team.tasks if name not in self.results)

    @property
    def task(self) -> Task:
        return self.team.tasks[self.name]

    @property
    def is_over(self) -> bool:
        return len(self.results) == len(self.team.tasks)

    @property
    def turns_at_task(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.task == self.name and turn.act != "assign"]

    @property
    def last_results(self) -> list[Work]:
        return next(reversed(self.results.values()), [])

    def afresh(self, remark: str = "") -> TeamState:
        return TeamState(team=self.team, subjects=self.subjects, remark=remark)

    def finish_task(self, results: list[Work], ending: Ending) -> None:
        self.results[self.name], self.drafts, self.agent = results, [], None
        self.ended = self.ended if ending == "done" and self.ended else ending

    def record(self, agent: str, act: str, text: str, faults: list[str] | None = None) -> None:
        self.turns.append(
            Turn.model_validate({"task": self.name, "agent": agent, "act": act, "text": text, "faults": faults or []})
        )
