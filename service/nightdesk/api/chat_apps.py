"""Open WebUI sends its chores to the model that it chats with. They are answered here, without a run."""

import json
import re

_CHORE = re.compile(r"\s*(?:#+ *Task\b|Your task is to reflect the speaker)")
_QUERY = re.compile(r"(?s)<user_query>(.{0,100000}?)</user_query>")
TITLE_WORDS = 6


def own_words(message: str) -> str:
    """Without the template that the app wraps round a question when it adds documents of its own."""
    if not _CHORE.match(message):
        return message
    return (wrapped[1] if (wrapped := _QUERY.search(message)) else message.rpartition("</context>")[2]).strip()


def housekeeping(message: str) -> str | None:
    if not _CHORE.match(message) or own_words(message) not in ("", message.strip()):
        return None
    instructions, _, history = message.partition("<chat_history>")
    first = re.search(r"(?m)^USER: *(.+)", history)
    title = " ".join((first[1] if first else "Research").split()[:TITLE_WORDS])[:80]
    replies = {"follow_ups": [], "queries": [], "tags": ["Research"], "title": title, "text": ""}
    wanted = next((name for name in replies if f'"{name}"' in instructions), None)
    wanted = wanted or next((name for name in replies if name[:4] in instructions[:200].lower()), None)
    return json.dumps({wanted: replies[wanted]}, ensure_ascii=False) if wanted else ""
