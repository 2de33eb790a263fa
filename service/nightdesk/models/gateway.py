"""Every call to the chat model passes here: it is budgeted, ordered, recorded and validated."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from nightdesk.errors import ModelAway, ModelError, PromptTooLong
from nightdesk.models.ollama_api import Traits, chat, examine
from nightdesk.models.pool import Pool
from nightdesk.models.prompts import Prompt, Prompts
from nightdesk.trail import Trail

BYTES_PER_TOKEN = 3
ATTEMPTS = 2
RESERVE = 2.0  # seconds kept back, so that a run can still finish from quotes
CODE_BLOCK = re.compile(r"(?s)```(\w*)\n(.*?)(?:```|$)")
_THOUGHTS = re.compile(r"(?is)<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)")
_UNOPENED_THOUGHTS = re.compile(r"(?is)\A.*</think(?:ing)?>")
_CONTROL_TOKEN = re.compile(r"<\|(\w+)\|>")


def without_thoughts(text: str) -> str:
    return _UNOPENED_THOUGHTS.sub("", _THOUGHTS.sub("", text)).strip()


@dataclass
class Gateway:
    pool: Pool
    model: str | None  # without one, nightdesk works from quotes
    prompts: Prompts
    timeout: float
    traits: Traits = field(default_factory=Traits)
    _examined: dict[tuple[str, str], Traits] = field(default_factory=dict)

    @property
    def is_large(self) -> bool:
        return self.traits.is_large

    def using(self, model: str) -> Gateway:
        return replace(self, model=model)

    def problem(self) -> str | None:
        """Why the model cannot be used just now."""
        try:
            self._find_a_server()
        except ModelError as error:
            return str(error)
        return None

    def is_usable(self, trail: Trail) -> bool:
        """If not, the trail says why."""
        if self.model is None:
            trail.notice("No chat model is set (NIGHTDESK_MODEL=none), so this is made of quotes only.")
        elif trail.model_calls_left > 0:
            try:
                self.traits = Traits(*trail.tape("model's traits", self.model, self._find_a_server))
            except ModelError as error:
                _give_up(trail, error)
        return self.model is not None and trail.model_calls_left > 0

    def ask[Reply: BaseModel](
        self, trail: Trail, name: str, form: type[Reply], tokens: int, evidence: str, **values: str
    ) -> Reply | None:
        """The model's reply in the given form. After a failure the run goes on without the model, and says why."""
        if self.model is None or trail.model_calls_left <= 0:
            return None
        try:
            prompt, complaint = self._prompt(trail, name), ""
            room, problem = self._room(prompt, tokens, values), f"The model {self.model} gave no usable reply."
            for _ in range(min(ATTEMPTS, trail.model_calls_left)):
                text = "\n\n".join([*prompt.turns(evidence=_fit(evidence, room), **values), complaint]).strip()
                try:
                    reply, is_whole = self._call(trail, [text], {"num_predict": tokens}, form.model_json_schema())
                    return form.model_validate_json(
                        (reply if reply.startswith("{") else without_thoughts(reply)) * is_whole
                    )
                except PromptTooLong as error:
                    room, problem = min(room, len(evidence.encode())) // 3, str(error)
                except ValidationError as error:
                    fault = error.errors(include_input=False)[0]["msg"]
                    complaint = f"Your last reply was refused ({fault}). Reply with the JSON only."
            raise ModelError(problem)
        except ModelError as error:
            _give_up(trail, error)
            return None

    def write(self, trail: Trail, name: str, tokens: int, evidence: str, **values: str) -> tuple[str, bool]:
        """Free text, which ends with its first block of code, and whether the model came to its end."""
        if self.model is None or trail.model_calls_left <= 0:
            return "", False
        try:
            prompt = self._prompt(trail, name)
            turns = prompt.turns(evidence=_fit(evidence, self._room(prompt, tokens, values)), **values)
            reply, is_whole = self._call(trail, turns, {"num_predict": tokens, "stop": ["\n```\n"]}, None)
        except ModelError as error:
            _give_up(trail, error)
            return "", False
        return without_thoughts(reply), is_whole

    def write_code(self, trail: Trail, name: str, tokens: int, evidence: str, **values: str) -> str:
        """Inside JSON, small models get the escapes wrong."""
        reply, is_whole = self.write(trail, name, tokens, evidence, **values)
        return (block[2] if (block := CODE_BLOCK.search(reply)) else reply) * is_whole

    def _prompt(self, trail: Trail, name: str) -> Prompt:
        return Prompt(**trail.tape("prompt", name, lambda: self.prompts.get(name).model_dump(exclude={"default"})))

    def _room(self, prompt: Prompt, tokens: int, values: dict[str, str]) -> int:
        fixed = "\n\n".join(prompt.turns(evidence="", **values))
        return (self.traits.context - tokens - 64) * BYTES_PER_TOKEN - len(fixed.encode())

    def _find_a_server(self) -> Traits:
        failure = ModelError("Ollama is not installed. Run `nightdesk setup`.")
        for url in self.pool.healthy(self.model or ""):
            try:
                return self._examine(url)
            except ModelError as error:
                self.pool.note_failure(url, self.model or "")
                failure = error
        raise failure

    def _examine(self, url: str) -> Traits:
        known = self._examined.pop((url, self.model or ""), None)
        self.traits = self._examined[url, self.model or ""] = examine(url, self.model or "", known)
        return self.traits

    def _call(self, trail: Trail, turns: list[str], options: dict[str, Any], schema: object) -> tuple[str, bool]:
        turns = [_CONTROL_TOKEN.sub(r"(\1)", turn) for turn in turns]
        trail.model_calls_left -= 1
        reply, is_whole = trail.tape(
            "model call", [turns, schema], lambda: self._at_any_server(trail, turns, options, schema)
        )
        return reply, is_whole

    def _at_any_server(
        self, trail: Trail, turns: list[str], options: dict[str, Any], schema: object
    ) -> tuple[str, bool]:
        def keep_waiting() -> None:
            trail.check()
            if trail.seconds_left <= RESERVE:
                raise ModelError(f"The run's time budget left no time to wait for the model {self.model}.")

        untried, failure = self.pool.healthy(self.model or ""), ModelError("Ollama is not installed.")
        while untried:
            keep_waiting()
            with self.pool.take(untried, trail.priority, keep_waiting) as url:
                try:
                    return self._at(url, trail, turns, options, schema)
                except PromptTooLong:
                    raise
                except ModelError as error:
                    self.pool.note_failure(url, self.model or "")
                    untried, failure = [other for other in untried if other != url], error
        raise failure

    def _at(
        self, url: str, trail: Trail, turns: list[str], options: dict[str, Any], schema: object
    ) -> tuple[str, bool]:
        model = self.model or ""
        options = options | {"num_ctx": (self._examined.get((url, model)) or self._examine(url)).context}
        trail.emit("model", f"Asking {model}")
        with trail.calling("model", model, "\n".join(turns)) as call:
            reply = trail.wait_for(
                chat(url, model, turns, options, schema, min(self.timeout, trail.seconds_left - RESERVE))
            )
            call.output = str((reply.get("message") or {}).get("content") or "").strip().replace("\0", "")
            call.prompt_tokens, call.completion_tokens = reply.get("prompt_eval_count", 0), reply.get("eval_count", 0)
        return call.output, bool(reply.get("done")) and reply.get("done_reason", "stop") == "stop"


def _give_up(trail: Trail, error: ModelError) -> None:
    trail.model_calls_left = 0
    trail.model_was_away |= isinstance(error, ModelAway)
    trail.notice(f"{error} The run went on with quotes only.")


def _fit(evidence: str, room: int) -> str:
    """Evidence comes best first, so its end is what goes."""
    if room < 100:
        raise ModelError("The request is too long for the model's context.")
    return evidence.encode()[:room].decode(errors="ignore")
