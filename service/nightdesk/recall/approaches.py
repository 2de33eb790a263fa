"""How a run on the web succeeded, in a form that a run on another subject can use, and which pages are dead."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from urllib.parse import urlsplit

from nightdesk.research.english import proper_names
from nightdesk.research.tools import Tools
from nightdesk.research.voices import Subject
from nightdesk_memory.memories import Memories, Memory
from nightdesk_memory.schema import memories, now

PLACEHOLDER = "{subject}"
LEAST_CLOSENESS = 0.8
DEAD_FOR = timedelta(days=7)
FRUITLESS_RUNS = 2  # after which a search that has never paid off is left out


def subject_of(question: str) -> str:
    return next(iter(proper_names(question)), "")


def general(text: str, subject: str) -> str:
    return Subject(subject).without_name(text.replace(subject, PLACEHOLDER), f"{PLACEHOLDER} ") if subject else text


def approach_for(request: str, subject: str, key: str, tools: Tools) -> Memory | None:
    """The nearest, unless it has failed more often than it has worked."""
    near = tools.memories.nearest(general(request, subject), ["approach"], 3, LEAST_CLOSENESS) if subject else []
    ranked = sorted(near, key=lambda pair: pair[0].failures / (pair[0].uses + 2) - pair[1])
    return next((memory for memory, _ in ranked if memory.key == key and memory.failures <= memory.uses), None)


def worth_searching(approach: Memory, subject: str) -> list[str]:
    return [query.replace(PLACEHOLDER, subject) for query in approach.data["paid_off"]]


def not_worth_searching(approach: Memory, subject: str) -> list[str]:
    failed = [query for query, runs in approach.data["fruitless"].items() if runs >= FRUITLESS_RUNS]
    return [query.replace(PLACEHOLDER, subject) for query in failed]


def record(
    new: Memory, old: Memory | None, subject: str, queries: Mapping[str, list[str]], cited: set[str], tools: Tools
) -> None:
    """A search has paid off if it found a page that was cited, and that no earlier search had found."""
    data = old.data if old else {"paid_off": [], "fruitless": {}, "sources": []}
    seen: set[str] = set()
    for query, urls in queries.items():
        template, has_paid = general(query, subject), bool(cited.intersection(urls) - seen)
        seen.update(urls)
        if PLACEHOLDER in template and not proper_names(f"on {template}") and template not in data["paid_off"]:
            runs = data["fruitless"].pop(template, 0)
            data["paid_off"] += [template] * has_paid
            data["fruitless"] |= {} if has_paid else {template: runs + 1}
    data["sources"] = sorted({*data["sources"], *(urlsplit(url).path for url in cited)})[:50]
    if old:
        tools.memories.count_use(old, data=data)
    else:
        tools.memories.add([(new.model_copy(update={"data": data}), [])])


def demote(memory: Memory, store: Memories) -> None:
    is_spent = memory.failures + 1 >= max(2, memory.uses)
    store.update(memory, failures=memories.c.failures + 1, status="retired" if is_spent else memory.status)


def is_dead(url: str, store: Memories) -> bool:
    return any(memory.text == url and now() - memory.created < DEAD_FOR for memory in store.same(url, "dead_source"))


def bury(urls: Iterable[str], key: str, store: Memories) -> None:
    store.add([(Memory.of("dead_source", url, key), []) for url in urls])
