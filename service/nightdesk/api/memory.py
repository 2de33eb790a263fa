"""The memory, as its owner sees it."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool

from nightdesk.api.common import JSON_LINES, Cursor, Limit, Listing, TheCaller, TheDesk, json_lines
from nightdesk.errors import InvalidInput, described
from nightdesk.recall.facts import OWNERS_WORD
from nightdesk.recall.owner import Keeper
from nightdesk.runs.records import Input
from nightdesk.sources.formats.parsed import decode
from nightdesk_memory.memories import Area, Memory

router = APIRouter(prefix="/memory", tags=["memory"])
MOST_LINES = 300_000


async def _keeper(desk: TheDesk, caller: TheCaller) -> Keeper:
    return desk.keeper(caller)


TheKeeper = Annotated[Keeper, Depends(_keeper)]


class Remembered(BaseModel):
    id: str
    area: Area
    kind: str
    text: str
    status: str = Field(description="`active`, `superseded` or `retired`.")
    superseded_by: str | None
    source: str | None = Field(description="Where a fact comes from.")
    details: dict[str, Any] = Field(description="A fact's citations, a solution's answer or searches, a correction.")
    run: str | None
    pinned: bool
    uses: int
    failures: int
    created: datetime

    @classmethod
    def of(cls, memory: Memory) -> Remembered:
        data = memory.data.get("claim", memory.data)
        shown = ("citations", "answer", "correction", "paid_off", "fruitless", "sources")
        source = (
            OWNERS_WORD if memory.kind == "note" else data["citations"][-1]["source"] if "citations" in data else None
        )
        details = {name: data[name] for name in shown if name in data}
        return cls.model_validate(
            dict(memory) | {"source": source, "details": details, "created": memory.created.replace(tzinfo=UTC)}
        )


class Told(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"text": "Our fiscal year starts in April."}]}
    )

    area: Area = "facts"
    text: Input


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"pinned": True}]})

    text: Input | None = None
    pinned: bool | None = Field(None, description="A pinned memory never expires.")


@router.get("")
def list_memories(
    keeper: TheKeeper,
    q: Annotated[str, Query(max_length=100_000)] = "",
    area: Area | None = None,
    history: Annotated[bool, Query(description="Without `q`: also what has been superseded or retired.")] = False,
    cursor: Cursor = 0,
    limit: Limit = 20,
) -> Listing[Remembered]:
    """Newest first, or with `q`, nearest in meaning first."""
    found, more = (keeper.search(q, area, limit), None) if q.strip() else keeper.newest(area, history, cursor, limit)
    return Listing(items=list(map(Remembered.of, found)), next=str(more) if more else None)


@router.post("")
def add_memory(keeper: TheKeeper, body: Told) -> Remembered:
    """It is cited as the owner's word."""
    return Remembered.of(keeper.tell(body.text, body.area))


@router.get("/export", response_class=StreamingResponse, responses={200: {"content": {JSON_LINES: {}}}})
def export_memories(keeper: TheKeeper) -> StreamingResponse:
    return json_lines(keeper.export(), "memory.jsonl")


@router.post(
    "/import",
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"text/plain": {"schema": {"type": "string"}, "example": '{"text": "We open at nine."}'}},
        }
    },
)
async def import_memories(keeper: TheKeeper, request: Request) -> dict[str, int]:
    """Takes an export, or lines of `{area, text}`. With a bad line, nothing is imported."""
    if (body := await request.body()).count(b"\n") > MOST_LINES:
        raise InvalidInput(f"An import has at most {MOST_LINES:,} lines. Split the file.")
    saved = (_read_line(number, line) for number, line in enumerate(decode(body).split("\n"), 1) if line.strip())
    return await run_in_threadpool(keeper.restore, saved)


def _read_line(number: int, line: str) -> Memory:
    try:
        if '"kind"' in line:
            return Memory.model_validate_json(line)
        told = Told.model_validate_json(line)
    except ValidationError as error:
        raise InvalidInput(f"Line {number}: {described(error.errors()[0])}") from None
    return Memory.of("note", told.text, "", area=told.area)


@router.get("/{memory_id}")
def get_memory(keeper: TheKeeper, memory_id: str) -> Remembered:
    return Remembered.of(keeper.get(memory_id))


@router.patch("/{memory_id}")
def edit_memory(keeper: TheKeeper, memory_id: str, body: Edit) -> Remembered:
    """A new text makes a new memory, which supersedes this one."""
    return Remembered.of(keeper.edit(memory_id, body.text, body.pinned))


@router.delete("/{memory_id}", status_code=204)
def forget_memory(keeper: TheKeeper, memory_id: str) -> None:
    keeper.forget(memory_id)
