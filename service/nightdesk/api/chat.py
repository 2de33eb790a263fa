"""Questions and reports through OpenAI's chat protocol."""

import contextlib
import json
import secrets
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import BaseModel, BeforeValidator, Field
from starlette.concurrency import run_in_threadpool

from nightdesk.access.callers import Caller
from nightdesk.api.chat_apps import housekeeping, own_words
from nightdesk.api.common import TheCaller, TheDesk
from nightdesk.api.problems import as_a_bad_request
from nightdesk.api.runs import until_settled
from nightdesk.desk import Desk
from nightdesk.errors import InvalidInput, NotFound
from nightdesk.runs.records import ENDED, LONGEST_INPUT, Exchange, Run, RunRequest
from nightdesk_memory.schema import runs

router = APIRouter(tags=["OpenAI"])
MODELS = {"nightdesk": "ask", "nightdesk-report": "report"}
RECENT_RUNS = 50


def _text_of(content: Any) -> Any:
    is_parts = isinstance(content, list) and all(isinstance(part, dict) for part in content)
    return "\n".join(str(part.get("text") or "") for part in content) if is_parts else content or ""


class Message(BaseModel):
    role: str
    content: Annotated[str, BeforeValidator(_text_of)] = ""


class Chat(BaseModel):
    """The protocol's other fields are taken, and have no effect."""

    model: str = Field(examples=["nightdesk"])
    messages: list[Message] = Field(
        max_length=10_000, fail_fast=True, examples=[[{"role": "user", "content": "How long is the warranty?"}]]
    )
    stream: bool | None = False
    collections: list[str] | None = None
    web: bool | None = None


@router.get("/models")
def list_models() -> dict[str, Any]:
    return {
        "object": "list",
        "data": [{"id": name, "object": "model", "created": 0, "owned_by": "nightdesk"} for name in MODELS],
    }


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete_chat(desk: TheDesk, caller: TheCaller, body: Chat) -> Response:
    """Beside the protocol's fields, the reply has `run`, `outcome` and `citations`."""
    if body.model not in MODELS:
        raise NotFound(f"There is no model named {body.model[:100]!r}. There are: {', '.join(MODELS)}.")
    asked = [message.content for message in body.messages if message.role == "user"]
    if not asked:
        raise InvalidInput("The messages hold none from the user.")
    head = {"id": f"chatcmpl-{secrets.token_hex(8)}", "created": int(time.time()), "model": body.model}
    chore = housekeeping(asked[-1])
    run = (
        ""
        if chore is not None
        else await run_in_threadpool(_start, desk, caller, body, list(map(own_words, asked[-2:])))
    )

    async def parts() -> AsyncIterator[tuple[dict[str, str], dict[str, Any] | None]]:
        """Progress, and then the text with what goes beside it."""
        if chore is not None:
            yield (
                {"content": chore},
                {"usage": dict.fromkeys(["prompt_tokens", "completion_tokens", "total_tokens"], 0)},
            )
            return
        async with contextlib.aclosing(until_settled(desk.ledger, run)) as events:
            async for event in events:
                if event.type not in (*ENDED, "queued", "running"):
                    yield {"reasoning_content": f"{event.message}\n"}, None
        ended = (await run_in_threadpool(desk.ledger.get, run)).show()
        waits = f"Run {run} waits for a person's approval in nightdesk."
        yield (
            {"content": waits if ended.status == "waiting" else ended.text or "The run was cancelled."},
            _beside(ended),
        )

    def chunk(delta: dict[str, str], finish: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': [choice]} | more)}\n\n"

    async def chunks() -> AsyncIterator[str]:
        is_whole = False
        try:
            yield chunk({"role": "assistant", "content": ""})
            async for delta, beside in parts():
                is_whole = beside is not None
                yield chunk(delta) + ("" if beside is None else chunk({}, "stop", **beside))
            yield "data: [DONE]\n\n"
        finally:
            if run and not is_whole:  # the user has pressed stop
                desk.steps.cancel(run)

    if body.stream:
        return StreamingResponse(chunks(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
    message, beside = [part async for part in parts()][-1]
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": "stop"}
    return JSONResponse(head | {"object": "chat.completion", "choices": [choice]} | (beside or {}))


def _start(desk: Desk, caller: Caller, chat: Chat, asked: list[str]) -> str:
    """The protocol names no earlier run, so that is found by its question."""
    with as_a_bad_request():
        request = RunRequest.model_validate(
            {"kind": MODELS[chat.model], "input": asked[-1], "collections": chat.collections, "web": chat.web}
        )
        if len(asked) > 1 and any(map(str.isalnum, asked[0])):
            replies = [message.content for message in chat.messages if message.role == "assistant"]
            said = Exchange(
                question=asked[0][:LONGEST_INPUT], answer="".join(replies[-1:]).partition("\n")[0].strip("* ")[:200]
            )
            is_earlier = (runs.c.key == caller.id, runs.c.parent.is_(None), runs.c.status == "done")
            recent = desk.ledger.where(*is_earlier, newest=RECENT_RUNS)
            request.follows = next((entry.id for entry in recent if entry.request.text == said.question), None)
            request.earlier = None if request.follows or request.kind != "ask" else said
    return desk.start_run(caller, request)


def _beside(run: Run) -> dict[str, Any]:
    usage = run.usage.model_dump(include={"prompt_tokens", "completion_tokens"}) | {"total_tokens": run.usage.tokens}
    citations = [citation.model_dump(mode="json") for claim in run.claims for citation in claim.citations]
    return {"usage": usage, "run": run.id, "outcome": run.outcome, "citations": citations}
