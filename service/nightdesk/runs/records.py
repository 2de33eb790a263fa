"""What a caller asks for, and what a run has to show."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from nightdesk.research.claims import Citation, Claim, Section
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

    seconds: float | None = Field(default=None, gt=0, le=86_400, description="Default: 120 to ask, 600 to report.")
    model_calls: int | None = Field(default=None, ge=0, le=10_000, description="Default: 4 to ask, 24 to report.")


class RunRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"kind": "ask", "input": "How long is the warranty?"}]}
    )

    kind: Literal["ask", "report"] = "ask"
    input: Input = Field(description="The question, or the brief for a report.")
    collections: list[str] | None = Field(None, max_length=1000, description="Default: all. Empty: the web alone.")
    web: bool | None = Field(None, description="Default: on, if web search is set up.")
    memory: bool = Field(True, description="Whether the run may draw on earlier runs. At present none does.")
    depth: Literal["quick", "standard", "overnight"] = Field("standard", description="How much a report says.")
    budget: Budget = Budget()

    @property
    def seconds(self) -> float:
        return self.budget.seconds or (120 if self.kind == "ask" else 600)

    @property
    def model_calls(self) -> int:
        default = 4 if self.kind == "ask" else 24
        return default if self.budget.model_calls is None else self.budget.model_calls


class Usage(BaseModel):
    seconds: float = 0
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Progress(BaseModel):
    """All that a run has so far. It is stored after each step, so DBOS's checkpoints need hold no text."""

    collections: list[str]
    web: bool
    documents: int  # how many the collections held
    pages: list[int] = []  # ids of the versions fetched
    web_failed: bool = False
    sections: list[Section] = []
    notices: list[str] = []
    private: bool = False
    model_is_off: bool = False
    outcome: Outcome | None = None
    error: str | None = None
    usage: Usage = Usage()


class Run(BaseModel):
    id: str
    kind: str
    input: str
    created: datetime
    status: Status
    outcome: Outcome | None
    answer: str | None = Field(description="The short answer, if the question has one.")
    text: str = Field(description="Markdown for a person, with numbered citations.")
    claims: list[Claim]
    closest: list[Citation] = Field(description="What came nearest to an answer, or an older one that it supersedes.")
    notices: list[str] = Field(description="What limited the run, such as a search outage or a missing model.")
    error: str | None
    private: bool = Field(description="Whether the run read any of the owner's documents.")
    searched: dict[str, int] = Field(description="How many documents were in scope, and how many pages were read.")
    usage: Usage
    crosscheck: list[dict[str, Any]] = []
    changes: list[dict[str, Any]] = []
    output: Any = None
    reused: str | None = None


class Event(BaseModel):
    seq: int
    time: datetime
    type: str
    message: str
