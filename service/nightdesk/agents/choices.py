"""Narrows a task's tools to the few that make sense next, and has the model choose only if several are left.

The choice is made from the task and the names of earlier steps. No source's text is in view, so none can pick a tool.
"""

import re

from nightdesk.agents.context import URL, Context
from nightdesk.agents.outside import fitting_tool
from nightdesk.agents.state import ToolName
from nightdesk.agents.units import conversion
from nightdesk.models.forms import one_of
from nightdesk.research.english import proper_names
from nightdesk_memory.text import terms

ATTEMPTS = 3  # at code
PURPOSES: dict[ToolName, str] = {
    "search": "find documents or pages",
    "read": "open the address in the task",
    "ask": "look facts up in documents",
    "memory": "remember something, or recall it",
    "python": "calculate, or parse data",
    "terminal": "run shell commands or installed packages",
    "skill": "use a saved skill",
    "mcp": "call an outside tool",
    "delegate": "hand each part to a subordinate",
    "finish": "stop",
}
_SHELL = re.compile(r"(?i)\b(?:shell|terminal|bash|command|install|pip|workspace|chart|plot|numpy|pandas|matplotlib)\b")
_COMPUTES = re.compile(
    r"(?i)\d|\b(?:total|sum|combined|together|average|mean|median|differ\w+|ratio|per|percent\w*|times|calculate|compute"
    r"|convert|count|\w+er than|\w+er is|how (?:much|many(?: \w+)?) (?:more|less|fewer|before|after)"
    r"|which is|\w+est|most|least|sort|rank|reverse|ago|twice|half|double|csv)\b"
)
_ABOUT_ITS_OWN_TEXT = re.compile(r"(?i)\b(?:words|letters|characters|vowels|digits)\b.* (?:in|of|have|has) [\"“]")
_MEMORY = re.compile(r"(?i)^(?:please )?(?:remember|note|keep in mind)\b|\bdo you remember\b")
_SEARCH = re.compile(
    r"(?i)^(?:please )?(?:search|(?:find|list|show)(?: me)?(?: all| the)? (?:documents|pages|sources|passages))\b"
)
_PARTS = re.compile(r"(?m)^\s*(?:[-*•]|\d+[.)])\s+(.+)$")


def parts_of(text: str) -> list[str]:
    """The items of a task that is written as a list."""
    items = _PARTS.findall(text)
    return items if len(items) > 1 and all(len(item.split()) > 2 for item in items) else []


def needs_computing(text: str) -> bool:
    return bool(_COMPUTES.search(text))


def options(context: Context) -> list[ToolName]:
    state, text = context.state, context.text
    if state.has_result:
        return ["finish"]
    if context.is_a_look_up:
        return ["finish" if state.steps else "ask"]
    if context.memory and not state.steps and not (state.guide or state.facts or "python" in state.withheld):
        return ["skill"]  # it tries a proven way first, at no cost if there is none
    fresh = {tool for tool in PURPOSES if not state.tried(tool)}
    has_looked = bool(state.facts) or not {"ask", "delegate"} <= fresh
    if _MEMORY.search(text) or _SEARCH.search(text):
        wanted: ToolName = "memory" if _MEMORY.search(text) else "search"
        return [wanted if wanted in fresh else "finish"]
    if "mcp" not in state.withheld and not parts_of(text) and not context.named_files and fitting_tool(context):
        return ["mcp" if "mcp" in fresh else "finish"]
    if parts_of(text) and context.may_delegate:
        return ["finish" if has_looked else "delegate"]
    if URL.search(text) and not state.pages and not _SHELL.search(text):
        return ["read" if "read" in fresh else "finish"]
    if not has_looked and not context.named_files and not state.pages and (subjects := _subjects(context)) is not None:
        return ["delegate" if len(subjects) > 1 and context.may_delegate else "ask"]
    if has_looked and (None in state.facts.values() or (state.facts and not needs_computing(text))):
        return ["finish"]
    return [tool for tool in _ways_to_compute(context) if tool not in state.withheld] or ["finish"]


def choose(context: Context, tools: list[ToolName]) -> ToolName:
    if len(tools) == 1:
        return tools[0]
    listed = "\n".join(f"{tool}: {PURPOSES[tool]}" for tool in tools)
    done = ", ".join(f"{step.tool} ({'worked' if step.ok else 'failed'})" for step in context.state.steps[1:][-4:])
    evidence = "\n".join(filter(None, [listed, context.state.guide, done and f"Tried: {done}"]))
    form = one_of("tool", tools)
    reply = context.tools.gateway.ask(context.trail, "choose", form, 16, evidence, task=context.text[:1000])
    chosen: ToolName = reply.model_dump()["tool"] if reply else tools[0]
    return chosen


def _ways_to_compute(context: Context) -> list[ToolName]:
    state, attempts = context.state, context.state.tried("python")
    may_use_python = len(attempts) < ATTEMPTS
    lacks_module = bool(attempts) and "ModuleNotFoundError" in attempts[-1].result
    wants_shell = _SHELL.search(f"{context.text} {state.guide}")
    if not (wants_shell or lacks_module) or context.workshop.terminal_problem(context.trail):
        return ["python"] if may_use_python and not re.search(r"`.+`", context.text * bool(wants_shell)) else []
    commands = state.tried("terminal")
    if len(commands) >= ATTEMPTS or any(step.input.startswith("install ") and not step.ok for step in commands):
        return []
    return ["terminal"] if _SHELL.search(context.text) or not may_use_python else ["python", "terminal"]


def _subjects(context: Context) -> list[str] | None:
    """What the task names that the sources may know. None if it seems to need no source."""
    text = re.sub(r"[\"“`].*?[\"”`]", "", context.text[:2000])
    if _SHELL.search(text) or _ABOUT_ITS_OWN_TEXT.search(context.text[:2000]) or conversion(context.text):
        return None
    corpus, named = context.corpus(), proper_names(text)
    units = {"Celsius", "Fahrenheit", "Kelvin", "Python", "Fibonacci", "Roman", "CSV", "JSON"}
    known = [name for name in named if name not in units and (context.web or all(map(corpus.frequency, terms(name))))]
    is_ours = re.search(r"(?i)\b(?:our|we)\b", text)
    return known if known or is_ours or (not needs_computing(text) and text.endswith("?")) else None
