"""The two things that runs ask of one Ollama server."""

import asyncio
import re
from itertools import cycle
from typing import Any, NamedTuple

import httpx

from nightdesk.errors import ModelAway, ModelError, PromptTooLong
from nightdesk.network import async_client, client

CONTEXT = 4096  # one value for all calls: a change would reload the model
LARGE = 3e9  # parameters; from here on a model reads better than our own readers


class Traits(NamedTuple):
    is_large: bool = False
    context: int = CONTEXT


def examine(url: str, model: str, known: Traits | None) -> Traits:
    """Raises ModelError if the model cannot be used there just now."""
    try:
        with client(base_url=url, timeout=2) as http:
            listed = {entry["name"] for entry in http.get("/api/tags").raise_for_status().json()["models"] or []}
            if not {model, f"{model}:latest"} & listed:
                raise _missing(model)
            return known or _traits(model, http.post("/api/show", json={"model": model}).raise_for_status().json())
    except httpx.HTTPError, ValueError, KeyError:
        raise ModelAway(f"Ollama does not answer at {url}. Start it, or mend NIGHTDESK_OLLAMA_URL.") from None


async def chat(
    url: str, model: str, turns: list[str], options: dict[str, Any], schema: object, seconds: float
) -> dict[str, Any]:
    """`turns` are the user's and the model's in turn."""
    body = {
        "model": model,
        "messages": [
            {"role": role, "content": turn} for role, turn in zip(cycle(("user", "assistant")), turns, strict=False)
        ],
        **({"format": schema} if schema else {}),
        "options": options | {"temperature": 0, "repeat_penalty": 1.0},
        "keep_alive": "30m",
        # Left to itself, Ollama would silently drop the start of a long prompt, and think at our expense.
        **dict.fromkeys(["stream", "truncate", "shift", "think"], False),
    }
    try:
        async with asyncio.timeout(seconds), async_client(timeout=httpx.Timeout(None, connect=3)) as http:
            response = await http.post(f"{url}/api/chat", json=body)
        if response.status_code == 404:
            raise _missing(model)
        if response.is_error:
            failure = PromptTooLong if re.search(r"(?i)context|too long", response.text) else ModelError
            raise failure(
                f"Ollama refused the call to the model (status {response.status_code}): {response.text[:200]}"
            )
        return dict(response.json())
    except TimeoutError:
        raise ModelError(f"The model {model} did not reply within {seconds:.0f} seconds.") from None
    except (httpx.HTTPError, ValueError, TypeError) as error:
        raise ModelAway(f"Ollama broke off the call to the model {model} ({type(error).__name__}).") from None


def _missing(model: str) -> ModelError:
    return ModelError(
        f"Ollama has no model named {model}. Run `nightdesk setup`, or choose another in NIGHTDESK_MODEL."
    )


def _traits(model: str, shown: dict[str, Any]) -> Traits:
    if shown.get("remote_host") or re.search(r"[:-]cloud$", model):
        raise ModelError(f"{model} runs in Ollama's cloud, which would receive your documents. Choose a local model.")
    info = shown.get("model_info") or {}
    lengths = [value for key, value in info.items() if key.endswith(".context_length")]
    return Traits(info.get("general.parameter_count", LARGE) >= LARGE, min([CONTEXT, *lengths]))
