"""What must be looked up or calculated for a task. An ordinary run does it: a report, or the task loop."""

import re
from typing import Literal, NamedTuple

from nightdesk.agents.choices import needs_computing
from nightdesk.agents.data import spelt
from nightdesk.research.reports.brief import read_brief
from nightdesk.teams.definition import Tool
from nightdesk.teams.state import TeamState, Work
from nightdesk_memory.text import sentences

_CALCULATES = re.compile(r"(?i)(?:^|[.!?] )(?:please |then )?(?:calculate|compute|work out|convert|count|add up|run `)")


class Errand(NamedTuple):
    kind: Literal["report", "task"]
    text: str
    tools: list[Tool]
    facts: dict[str, str | None]  # what earlier tasks have found


def errand_for(state: TeamState) -> Errand | None:
    """Only from the team's definition and inputs, so what goes to the web is never an agent's or a source's words."""
    task, team = state.task, state.team
    agents = [team.agents[name] for name in ([state.agent] if state.agent else team.workers)]
    tools = task.tools if task.tools is not None else sorted({tool for agent in agents for tool in agent.tools})
    text, may_look = " ".join(task.description.split()), not {"documents", "web"}.isdisjoint(tools)
    is_question = text.endswith("?") and len(sentences(text)) == 1
    is_to_compute = not {"python", "terminal", "mcp"}.isdisjoint(tools) and (not may_look or _CALCULATES.search(text))
    if is_to_compute or (is_question and may_look):
        earlier = {team.tasks[name].description[:200]: _short(state.results[name]) for name in task.context or []}
        facts: dict[str, str | None] = {
            asked: found for asked, found in earlier.items() if found and needs_computing(text)
        }
        return Errand("task", text, tools, facts)
    subject = max(
        (subject for subject in state.subjects if subject in text and not subject.isdigit()), key=len, default=""
    )
    if not may_look or (task.context and not subject and any(state.errands[name] for name in task.context)):
        return None
    if not subject:
        return Errand("report", text, tools, {})
    topics = [topic for topic in read_brief(sentences(text)[0]).topics if subject not in topic]
    return Errand("report", f"Report on {subject}" + f", covering {'; '.join(topics)}" * bool(topics), tools, {})


def _short(results: list[Work]) -> str:
    return next((spelt(work.value)[:300] for work in results if work.value is not None and not work.is_unchecked), "")
