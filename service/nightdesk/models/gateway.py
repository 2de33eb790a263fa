"""Every call to the chat model passes here: it is budgeted, ordered, recorded and validated."""

import asyncio
import re
import time
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from nightdesk.errors import ModelError
from nightdesk.models.prompts import Prompt
from nightdesk.models.turns import Turns
from nightdesk.network import async_client, client
from nightdesk.trail import ModelCall, Trail

Reply = TypeVar("Reply", bound=BaseModel)
CONTEXT = 4096  # one value for all calls: a change would reload the model
BYTES_PER_TOKEN = 3
ATTEMPTS = 2
NO_ANSWER, BROKE_OFF = AWAY = ("Ollama does not answer", "Ollama broke off")  # problems that may pass
RESERVE = 2.0  # seconds kept back, so that a run can still finish from quotes
LARGE = 3e9  # parameters; from here on a model reads better than our own readers
_THOUGHTS = re.compile(r"(?is)<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)")
_UNOPENED_THOUGHTS = re.compile(r"(?is)\A.*</think(?:ing)?>")
_CONTROL_TOKEN = re.compile(r"<\|(\w+)\|>")


class _PromptTooLong(ModelError):
    pass


def without_thoughts(text: str) -> str:
    return _UNOPENED_THOUGHTS.sub("", _THOUGHTS.sub("", text)).strip()


class Gateway:
    def __init__(self, url: str | None, model: str | None, prompts: Path, timeout: float) -> None:
        """Without a model, nightdesk works from quotes."""
        self.url, self.model, self.prompts, self.timeout = url, model, prompts, timeout
        self.is_large = False
        self._context = CONTEXT
        self._turns = Turns()
        self._is_described = False

    def problem(self) -> str | None:
        """Why the model cannot be used just now."""
        if not self.url:
            return "Ollama is not installed. Run `nightdesk setup`."
        try:
            with client(base_url=self.url, timeout=2) as http:
                listed = {entry["name"] for entry in http.get("/api/tags").raise_for_status().json()["models"] or []}
                if not {self.model, f"{self.model}:latest"} & listed:
                    self._is_described = False
                    return self._missing_model()
                if not self._is_described:
                    return self._describe(http.post("/api/show", json={"model": self.model}).raise_for_status().json())
        except (httpx.HTTPError, ValueError, KeyError):
            return f"{NO_ANSWER} at {self.url}. Start it, or mend NIGHTDESK_OLLAMA_URL."
        return None

    def is_usable(self, trail: Trail) -> bool:
        """If not, the trail says why."""
        if self.model is None:
            trail.notice("No chat model is set (NIGHTDESK_MODEL=none), so this is made of quotes only.")
        elif trail.model_calls_left > 0 and (problem := self.problem()):
            self._give_up(trail, problem)
        return self.model is not None and trail.model_calls_left > 0

    def ask(
        self, trail: Trail, prompt: Prompt, form: type[Reply], tokens: int, evidence: str, **values: str
    ) -> Reply | None:
        """The model's reply in the given form. After a failure the run goes on without the model, and says why."""
        if self.model is None or trail.model_calls_left <= 0:
            return None
        try:
            room = (self._context - tokens - 64) * BYTES_PER_TOKEN
            room -= len(prompt.render(self.prompts, evidence="", **values).encode())
            problem = f"The model {self.model} gave no usable reply."
            for _ in range(min(ATTEMPTS, trail.model_calls_left)):
                text = prompt.render(self.prompts, evidence=_fit(evidence, room), **values)
                try:
                    reply = self._call(trail, [text], form.model_json_schema(), tokens)
                    return form.model_validate_json(reply if reply.startswith("{") else without_thoughts(reply))
                except _PromptTooLong as error:
                    room, problem = min(room, len(evidence.encode())) // 3, str(error)
                except ValidationError as error:
                    complaint = error.errors(include_input=False)[0]["msg"]
                    prompt = Prompt(
                        prompt.default, f"Your last reply was refused ({complaint}). Reply with the JSON only."
                    )
            raise ModelError(problem)
        except ModelError as error:
            self._give_up(trail, str(error))
            return None

    def write_code(self, trail: Trail, prompt: Prompt, tokens: int, evidence: str, **values: str) -> str | None:
        """The reply's first block of code. Inside JSON, small models get the escapes wrong."""
        if self.model is None or trail.model_calls_left <= 0:
            return None
        try:
            room = (self._context - tokens - 64) * BYTES_PER_TOKEN
            room -= len(prompt.render(self.prompts, evidence="", **values).encode())
            turns = prompt.turns(self.prompts, evidence=_fit(evidence, room), **values)
            reply = without_thoughts(self._call(trail, turns, None, tokens))
        except ModelError as error:
            self._give_up(trail, str(error))
            return None
        block = re.search(r"(?s)```\w*\n(.*?)(?:```|$)", reply)
        return block[1] if block else reply

    @staticmethod
    def _give_up(trail: Trail, problem: str) -> None:
        trail.model_calls_left = 0
        trail.notice(f"{problem} The run went on with quotes only.")

    def _missing_model(self) -> str:
        return f"Ollama has no model named {self.model}. Run `nightdesk setup`, or choose another in NIGHTDESK_MODEL."

    def _describe(self, shown: dict[str, Any]) -> str | None:
        if shown.get("remote_host") or re.search(r"[:-]cloud$", self.model or ""):
            return f"{self.model} runs in Ollama's cloud, which would receive your documents. Choose a local model."
        info = shown.get("model_info") or {}
        self.is_large = info.get("general.parameter_count", LARGE) >= LARGE
        self._context = min([CONTEXT, *(value for key, value in info.items() if key.endswith(".context_length"))])
        self._is_described = True
        return None

    def _call(self, trail: Trail, turns: list[str], schema: dict[str, Any] | None, tokens: int) -> str:
        """`turns` are the user's and the model's in turn."""
        turns = [_CONTROL_TOKEN.sub(r"(\1)", turn) for turn in turns]

        def keep_waiting() -> None:
            trail.check()
            if trail.seconds_left <= RESERVE:
                raise ModelError(f"The run's time budget left no time to wait for the model {self.model}.")

        keep_waiting()
        with self._turns.take(trail.priority, keep_waiting):
            trail.emit("model", f"Asking {self.model}")
            trail.model_calls_left -= 1
            call, started = ModelCall(self.model or "", "\n".join(turns)), time.monotonic()
            trail.model_calls.append(call)
            try:
                reply = trail.wait_for(
                    self._post(turns, schema, tokens, min(self.timeout, trail.seconds_left - RESERVE))
                )
            finally:
                call.seconds = time.monotonic() - started
        call.reply = content = str((reply.get("message") or {}).get("content") or "").strip()
        call.prompt_tokens, call.completion_tokens = reply.get("prompt_eval_count", 0), reply.get("eval_count", 0)
        return content if reply.get("done") and reply.get("done_reason", "stop") == "stop" else ""

    async def _post(
        self, turns: list[str], schema: dict[str, Any] | None, tokens: int, seconds: float
    ) -> dict[str, Any]:
        body = {
            "model": self.model,
            "messages": [
                {"role": role, "content": turn} for role, turn in zip(cycle(("user", "assistant")), turns, strict=False)
            ],
            **({"format": schema} if schema else {}),
            "options": {"num_ctx": self._context, "num_predict": tokens, "temperature": 0, "repeat_penalty": 1.0}
            | ({} if schema else {"stop": ["\n```\n"]}),
            "keep_alive": "30m",
            # Left to itself, Ollama would silently drop the start of a long prompt, and think at our expense.
            **dict.fromkeys(["stream", "truncate", "shift", "think"], False),
        }
        try:
            async with asyncio.timeout(seconds), async_client(timeout=None) as http:
                response = await http.post(f"{self.url}/api/chat", json=body)
            if response.status_code == 404:
                raise ModelError(self._missing_model())
            if response.is_error:
                failure = _PromptTooLong if re.search(r"(?i)context|too long", response.text) else ModelError
                raise failure(
                    f"Ollama refused the call to the model (status {response.status_code}): {response.text[:200]}"
                )
            return dict(response.json())
        except TimeoutError:
            raise ModelError(f"The model {self.model} did not reply within {seconds:.0f} seconds.") from None
        except (httpx.HTTPError, ValueError, TypeError) as error:
            raise ModelError(f"{BROKE_OFF} the call to the model {self.model} ({type(error).__name__}).") from None


def _fit(evidence: str, room: int) -> str:
    """Evidence comes best first, so its end is what goes."""
    if room < 100:
        raise ModelError("The request is too long for the model's context.")
    return evidence.encode()[:room].decode(errors="ignore")
