"""The tools that find things out: search, read, ask, memory and delegate."""

import re
from typing import Annotated

from pydantic import BaseModel, Field

from nightdesk.agents.choices import needs_computing, parts_of
from nightdesk.agents.context import URL, Context
from nightdesk.agents.host import Host
from nightdesk.agents.state import Delegates, Step
from nightdesk.errors import Unreadable
from nightdesk.research.english import proper_names
from nightdesk_memory.text import sentences

MOST_PARTS = 12
LONGEST_RESULT = 300


class Questions(BaseModel):
    questions: list[Annotated[str, Field(max_length=200)]] = Field(min_length=1, max_length=6)


def search(context: Context, step: Step) -> None:
    step.input = step.input or re.sub(r"(?i)^.*?\b(?:for|about|on|that mention|mentioning) ", "", context.text, count=1)
    hits = Host(context).search(step.input)
    step.ok, step.result = bool(hits), f"{len(hits)} passages"
    if hits:
        context.succeed(hits)


def read(context: Context, step: Step) -> None:
    """A page is asked the task as a question. Data is kept for code to parse."""
    host, urls = Host(context), URL.findall(context.text)[:3]
    step.input = " ".join(urls)
    try:
        context.state.pages = {url: host.fetch(url) for url in urls}
    except Unreadable as error:
        step.ok, step.result = False, f"It could not be read: {error}."
        return
    step.result = f"{sum(map(len, context.state.pages.values())):,} characters"
    if all(re.search(r"(?i)<(?:!doctype html|html|body)\b", page[:2000]) for page in context.state.pages.values()):
        context.browse(urls)
        if answer := host.ask(re.sub(rf"(?i)\b(?:on|at|in|from|read) {URL.pattern},? ?(?:and )?", "", context.text)):
            context.succeed(answer)


def memory(context: Context, step: Step) -> None:
    told = re.match(r"(?is)(?:please )?(?:remember|note|keep in mind)(?: that|:)? (.+)", context.text)
    if not context.memory:
        step.ok, step.result = False, "The memory is off for this run."
    elif told:
        Host(context, may_remember=True).remember(told[1][0].upper() + told[1][1:])
        context.succeed("Remembered.")
    elif notes := Host(context).notes(context.text):
        context.trail.private = True
        context.trail.versions_read |= set(notes)
        context.succeed(" ".join(notes.values()))
    else:
        step.ok, step.result = False, "Nothing is remembered about that."


def ask(context: Context, step: Step) -> None:
    questions = _questions(context)
    step.input = "\n".join(questions)
    answers = Host(context).ask_all(questions)
    _take(context, step, {question: found["answer"] for question, found in zip(questions, answers, strict=True)})


def delegate(context: Context, step: Step) -> None:
    """First starts the subordinates. When they have ended, the same step takes their results."""
    if not step.input:
        subtasks = parts_of(context.text)[:MOST_PARTS] or _questions(context)
        if subtasks == [context.text]:
            ask(context, step)
            return
        step.input = "\n".join(subtasks)
        raise Delegates(subtasks, are_look_ups=not parts_of(context.text))
    _take(context, step, {task: result and result[:LONGEST_RESULT] for task, result in context.subordinates().items()})


def _take(context: Context, step: Step, found: dict[str, str | None]) -> None:
    context.state.facts |= found
    step.ok = None not in found.values()
    step.result = "\n".join(f"{question} {answer or 'No answer was found.'}" for question, answer in found.items())
    if any(found.values()) and (
        parts_of(context.text) or not needs_computing(context.text) or list(found) == [context.text]
    ):
        context.succeed(found if len(found) > 1 else next(iter(found.values())))


def _questions(context: Context) -> list[str]:
    """The model's questions, if they name nothing but what the task names."""
    text = context.text
    is_plain = (
        text.endswith("?") and len(sentences(text)) == 1 and len(proper_names(text)) < 2 and not needs_computing(text)
    )
    gateway = context.tools.gateway
    if is_plain or context.is_a_look_up or not gateway.is_usable(context.trail):
        return [text]
    reply = gateway.ask(context.trail, "questions", Questions, 160, context.state.guide, task=text[:1000])
    asked = [question.strip() for question in dict.fromkeys(reply.questions if reply else [])]
    asked = [
        q
        for q in asked
        if len(q.split()) > 2 and all(word in text for name in proper_names(q) for word in name.split())
    ]
    named = [question for question in asked if proper_names(question)]
    return named or asked or [text]
