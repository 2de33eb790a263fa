"""One question or task for smolagents' CodeAgent, with our local search as a tool. Runs in its own environment."""

import json
import sys
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

from smolagents import ChatMessage, CodeAgent, Model, tool
from smolagents.models import get_clean_message_list, tool_role_conversions

OLLAMA, MODEL, SEARCH, QUESTION, *FOLDER = sys.argv[1:]
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def tell(**facts: object) -> None:
    print("PEER", json.dumps(facts), flush=True)


class Ollama(Model):
    def generate(
        self, messages: list[ChatMessage], stop_sequences: list[str] | None = None, **_: object
    ) -> ChatMessage:
        plain = get_clean_message_list(messages, tool_role_conversions, flatten_messages_as_text=True)
        options = {"num_ctx": 8192, "num_predict": 400, "temperature": 0, "stop": stop_sequences}
        body = json.dumps({"model": MODEL, "messages": plain, "stream": False, "options": options}).encode()
        reply = json.load(opener.open(f"{OLLAMA}/api/chat", body))
        tell(tokens=reply.get("prompt_eval_count", 0) + reply.get("eval_count", 0))
        return ChatMessage(role="assistant", content=reply["message"]["content"])


@tool
def web_search(query: str) -> str:
    """Searches the web and returns the text of the best pages.

    Args:
        query: What to search for.
    """
    results = json.load(opener.open(f"{SEARCH}/search?{urlencode({'q': query})}"))["results"]
    return "\n\n".join(result["content"] for result in results[:5])


@tool
def read_file(name: str) -> str:
    """Returns the text of a file.

    Args:
        name: The file's name.
    """
    return Path(FOLDER[0], Path(name).name).read_text()


tools = [web_search, read_file] if FOLDER else [web_search]
agent = CodeAgent(tools, Ollama(), max_steps=4, verbosity_level=0, additional_authorized_imports=["json", "csv"])
tell(answer=str(agent.run(QUESTION)))
