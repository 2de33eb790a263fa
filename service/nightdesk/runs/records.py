"""What a caller asks for, and what a run has to show."""

import json
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, StringConstraints, model_validator

from nightdesk.agents.state import Step, TaskState
from nightdesk.research.claims import Change, Citation, Claim, Comparison, Section
from nightdesk.research.remarks import Remarks
from nightdesk.research.reports.depth import DEPTHS
from nightdesk_memory.layout import tidy

LONGEST_INPUT = 100_000
Status = Literal["queued", "running", "waiting", "done", "failed", "cancelled"]
Outcome = Literal["answered", "not_found", "search_unavailable", "out_of_budget", "denied", "error"]
ENDED = ("done", "failed", "cancelled")


def _has_words(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("must hold at least one word")
    return "\n".join(filter(None, map(tidy, text.splitlines())))


Input = Annotated[str, StringConstraints(max_length=LONGEST_INPUT), AfterValidator(_has_words)]


class Budget(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seconds: float | None = Field(default=None, gt=0, le=86_400, description="Default: 120 to ask, else by `depth`.")
    model_calls: int | None = Field(default=None, ge=0, le=10_000, description="Default: 4 to ask, else 24.")


class RunRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"kind": "ask", "input": "How long is the warranty?"}]}
    )

    kind: Literal["ask", "report", "check", "task", "skill"] = "ask"
    input: Input | dict[str, JsonValue] = Field(
        default={}, description="The question, brief or task; the name or id of a document to check; a skill's inputs."
    )
    name: str | None = Field(None, max_length=64, description="The skill.")
    collections: list[str] | None = Field(None, max_length=1000, description="Default: all. Empty: the web alone.")
    web: bool | None = Field(None, description="Default: on, if web search is set up.")
    memory: bool = Field(True, description="Whether the run draws on the memory, and adds to it.")
    depth: Literal["quick", "standard", "overnight"] = Field("standard", description="How far a report looks.")
    follows: str | None = Field(None, max_length=100, description="An earlier run, whose evidence this one builds on.")
    approval: Literal["never", "risky"] = Field("risky", description="Whether risky actions wait for a person.")
    budget: Budget = Budget()

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind == "skill") != bool(self.name):
            raise ValueError("`name` is the skill to run, and goes with the kind `skill` alone")
        if self.kind != "skill" and not isinstance(self.input, str):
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
        default = 4 if self.kind == "ask" else 24
        return default if self.budget.model_calls is None else self.budget.model_calls


class Usage(BaseModel):
    seconds: float = 0
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, more: "Usage") -> "Usage":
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
    crosscheck: list[Comparison] = []
    is_compared: bool = False
    compared_with: str | None = None  # the schedule's run before
    watched: dict[int, Remarks] | None = None  # by version: what the schedule's next run compares with
    changes: list[Change] = []
    task: TaskState = TaskState()
    is_a_look_up: bool = False
    awaits_approval: bool = False
    output: JsonValue = None
    files: list[str] = []
    notices: list[str] = []
    private: bool = False
    model_is_off: bool = False
    ran_out: bool = False
    outcome: Outcome | None = None
    error: str | None = None
    usage: Usage = Usage()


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
    output: JsonValue = Field(description="A task's or a skill's value.")
    steps: list[Step] = Field(description="What a task did, as the runtime recorded it.")
    files: list[str] = Field(description="What it made. Each is at `/v1/runs/{id}/files/{name}`.")
    reused: str | None = Field(description="The solution or skill that spared the work.")
    recalled: list[Recalled] = Field(description="The memories that it drew on.")
    correct: bool | None = Field(description="How its owner has marked it.")


class Event(BaseModel):
    seq: int
    time: datetime
    type: str
    message: str
