"""What a caller asks for, and what a run has to show."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, StringConstraints, model_validator

from nightdesk.access.callers import Oversight
from nightdesk.agents.state import Step, TaskState
from nightdesk.research.claims import Change, Citation, Claim, Comparison, Section
from nightdesk.research.remarks import Remarks
from nightdesk.research.reports.depth import DEPTHS
from nightdesk.teams.state import Ending, TeamState, Turn
from nightdesk.trail import Call
from nightdesk_memory.layout import tidy

LONGEST_INPUT = 100_000
Status = Literal["queued", "running", "waiting", "done", "failed", "cancelled"]
Outcome = Literal["answered", "not_found", "search_unavailable", "out_of_budget", "denied", "error"]
ENDED = ("done", "failed", "cancelled")
TASK_PLANS = ("task", "skill", "repair")
OUT_OF_TIME = "The run used up its time. Allow more with budget.seconds."
NO_WEB = "The web could not be searched or read, so this does not mean that there is no answer."


def _has_words(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("must hold at least one word")
    return "\n".join(filter(None, map(tidy, text.splitlines())))


Input = Annotated[str, StringConstraints(max_length=LONGEST_INPUT), AfterValidator(_has_words)]


class Budget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seconds: float | None = Field(default=None, gt=0, le=86_400, description="Default: 120 to ask, else by `depth`.")
    model_calls: int | None = Field(
        default=None, ge=0, le=10_000, description="Default: 4 to ask, 100 for a team, else 24."
    )
    tokens: int | None = Field(
        default=None, ge=1, le=10**9, description="Read and written. The call that passes it is the last."
    )


class Exchange(BaseModel):
    question: Input
    answer: str = Field(default="", max_length=LONGEST_INPUT)


class RunRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"kind": "ask", "input": "How long is the warranty?"}]}
    )

    kind: Literal["ask", "report", "check", "task", "skill", "team"] = "ask"
    input: Input | dict[str, JsonValue] = Field(
        default={},
        description="The question, brief or task; the name or id of a document to check; a skill's or team's inputs.",
    )
    name: str | None = Field(None, max_length=64, description="The skill or team.")
    agent: str | None = Field(
        None, max_length=200, description="One of the team's, to try alone on the text in `input`."
    )
    collections: list[str] | None = Field(None, max_length=1000, description="Default: all. Empty: the web alone.")
    web: bool | None = Field(None, description="Default: on, if web search is set up.")
    memory: bool = Field(True, description="Whether the run draws on the memory, and adds to it.")
    depth: Literal["quick", "standard", "overnight"] = Field("standard", description="How far a report looks.")
    follows: str | None = Field(None, max_length=100, description="An earlier run, whose evidence this one builds on.")
    earlier: Exchange | None = Field(None, description="What was said before a question, where that was no run.")
    approval: Oversight | None = Field(
        None, description="What waits for a person. Default: `risky`, or the key's least."
    )
    budget: Budget = Budget()

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind in ("skill", "team")) != bool(self.name) or (self.agent and self.kind != "team"):
            raise ValueError("`name` goes with the kinds `skill` and `team` alone, and `agent` with `team`")
        if not self.name and not isinstance(self.input, str):
            raise ValueError("`input` must be a text")
        if len(self.text) > LONGEST_INPUT:
            raise ValueError(f"`input` must have at most {LONGEST_INPUT:,} characters")
        return self

    @property
    def text(self) -> str:
        return self.input if isinstance(self.input, str) else json.dumps(self.input, ensure_ascii=False)

    @property
    def inputs(self) -> dict[str, JsonValue]:
        return {} if isinstance(self.input, str) else self.input

    @property
    def seconds(self) -> float:
        return self.budget.seconds or (120 if self.kind == "ask" else DEPTHS[self.depth].seconds)

    @property
    def model_calls(self) -> int:
        default = {"ask": 4, "team": 100}.get(self.kind, 24)
        return default if self.budget.model_calls is None else self.budget.model_calls


class Usage(BaseModel):
    seconds: float = 0
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @classmethod
    def of(cls, calls: Sequence[Call], seconds: float) -> Self:
        return cls(
            seconds=seconds,
            model_calls=sum(call.kind == "model" for call in calls),
            prompt_tokens=sum(call.prompt_tokens for call in calls),
            completion_tokens=sum(call.completion_tokens for call in calls),
        )

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, more: Usage) -> Usage:
        return Usage(**{name: round(value + getattr(more, name), 3) for name, value in self})


class Recalled(BaseModel):
    id: str
    area: str
    kind: str


class Progress(BaseModel):
    """All that a run has so far. It is stored after each step, so DBOS's checkpoints need hold no text."""

    plan: str  # which stages it goes through
    request: RunRequest | None = None  # what a skill has made of the caller's
    stage: int = 0
    collections: list[str]
    web: bool
    documents: int  # how many the collections held
    pages: list[int] = []  # ids of the versions fetched
    sent: list[str] = []
    queries: dict[str, list[str]] = {}  # each with the addresses that were taken from it
    worth_searching: list[str] = []
    not_worth_searching: list[str] = []
    web_failed: bool = False
    since: int = 0  # the library's latest version when it began
    newer_than: int | None = None  # documents after this version overrule earlier ones
    notes: list[int] = []  # the versions that hold the owner's words on it
    recalled: list[Recalled] = []
    reused: str | None = None
    replaces: str | None = None  # a remembered result that no longer holds
    correct: bool | None = None
    subject: str = ""  # in the user's own words, so it is public
    is_organisation: bool = False
    question: str = ""  # a follow-up spelt out, or a child's topic
    headings: list[str] = []
    headings_are_quoted: bool = False
    sections: list[Section] = []
    written: int = 0  # sections that the model has had its turn at
    checked: str | None = None  # the id of the document that a check is of
    crosscheck: list[Comparison] = []
    is_compared: bool = False
    compared_with: str | None = None  # the schedule's run before
    watched: dict[int, Remarks] | None = None  # by version: what the schedule's next run compares with
    changes: list[Change] = []
    task: TaskState = TaskState()
    is_a_look_up: bool = False
    team: TeamState | None = None
    approval: Oversight = "risky"
    approved_skill: str | None = None  # the digest of the files that have a standing approval
    awaits_approval: bool = False
    is_signed_off: bool = False
    output: JsonValue = None
    files: list[str] = []
    notices: list[str] = []
    private: bool = False
    model_is_off: bool = False
    model_was_away: bool = False
    ran_out: bool = False
    outcome: Outcome | None = None
    error: str | None = None
    usage: Usage = Usage()

    @property
    def claims(self) -> list[Claim]:
        return [claim for section in self.sections for claim in section.claims]

    @property
    def citations(self) -> list[Citation]:
        """Of its claims, and then of its cross-check."""
        compared = [side for row in self.crosscheck for side in (row.internal, row.external) if side]
        return [*(citation for claim in self.claims for citation in claim.citations), *compared]

    @property
    def has_a_result(self) -> bool:
        if self.plan == "team":
            return self.output is not None
        return self.task.has_result if self.plan in TASK_PLANS else bool(self.citations)

    @property
    def needs_signing_off(self) -> bool:
        return self.approval in ("final", "always")

    def conclude(self) -> None:
        if self.outcome is not None:
            return
        if self.ran_out:
            self.outcome, self.error = "out_of_budget", OUT_OF_TIME
        elif self.has_a_result and self.plan != "team":  # a team says itself whether its text counts
            self.outcome = "answered"
        else:
            self.outcome, self.error = ("search_unavailable", NO_WEB) if self.web_failed else ("not_found", None)


class Unattended(BaseModel):
    """The terms of a run that nobody waits for."""

    start: Progress
    attempts: int = 0
    finish_by: datetime | None = None
    retry_until: datetime | None = None


class Run(BaseModel):
    id: str
    kind: str
    input: str | dict[str, JsonValue]
    name: str | None
    key: str = Field(description="The id of the key that started it.")
    parent: str | None = Field(description="The run that this one does a part of.")
    created: datetime
    status: Status
    outcome: Outcome | None
    answer: str | None = Field(description="The short answer, if the question has one.")
    text: str = Field(description="Markdown for a person, with numbered citations.")
    claims: list[Claim]
    crosscheck: list[Comparison]
    closest: list[Citation] = Field(description="What came nearest to an answer, or an older one that it supersedes.")
    notices: list[str] = Field(description="What limited the run, such as a search outage or a missing model.")
    error: str | None
    private: bool = Field(description="Whether the run read any of the owner's documents.")
    searched: dict[str, int] = Field(description="How many documents were in scope, and how many pages were read.")
    sent: list[str] = Field(description="Every search query and address that left the machine.")
    usage: Usage
    schedule: str | None
    slot: datetime | None = Field(description="The occurrence of its schedule that it is for.")
    batch: str | None
    changes: list[Change] = Field(description="Since its schedule's last run, the most relevant first.")
    output: JsonValue = Field(description="A task's, skill's or team's value.")
    steps: list[Step] = Field(description="What a task did, as the runtime recorded it.")
    turns: list[Turn] = Field(description="What a team's agents did.")
    ended: Ending | None = Field(description="Why a team stopped.")
    files: list[str] = Field(description="What it made. Each is at `/v1/runs/{id}/files/{name}`.")
    reused: str | None = Field(description="The solution or skill that spared the work.")
    recalled: list[Recalled] = Field(description="The memories that it drew on.")
    correct: bool | None = Field(description="How its owner has marked it.")


class Event(BaseModel):
    seq: int
    time: datetime
    type: str
    message: str
