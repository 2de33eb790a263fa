"""The task loop. One call takes one step, so that a task can stop, wait and resume between any two."""

from collections.abc import Callable

from nightdesk.agents import coding, looking, outside, reuse
from nightdesk.agents.choices import choose, options
from nightdesk.agents.context import Context
from nightdesk.agents.state import Step, ToolName

MOST_STEPS = 10
TOOLS: dict[ToolName, Callable[[Context, Step], None]] = {
    "search": looking.search,
    "read": looking.read,
    "ask": looking.ask,
    "memory": looking.memory,
    "delegate": looking.delegate,
    "python": coding.python,
    "terminal": coding.terminal,
    "skill": reuse.skill,
    "mcp": outside.mcp,
}


def take_step(context: Context) -> bool:
    """False when the task is over. A step that raises to wait stays in `state.next`, and is taken again."""
    state = context.state
    context.trail.check()
    if state.next is None:
        tool = (
            "finish"
            if len(state.steps) >= MOST_STEPS or _is_going_in_circles(state.steps)
            else choose(context, options(context))
        )
        if tool == "finish":
            return False
        state.next = Step(tool=tool)
    with context.trail.calling("tool", (step := state.next).tool, step.input) as call:
        try:
            TOOLS[step.tool](context, step)
        finally:
            call.input, call.output = step.input, step.result
    state.steps.append(state.next)
    state.next = None
    if state.has_result and state.code and context.learns:
        context.trail.tape("new skill", None, lambda: bool(reuse.save(context)))
    if state.has_result:
        state.pages = {}
    return not state.has_result


def _is_going_in_circles(steps: list[Step]) -> bool:
    return bool(steps) and steps[-1] in steps[:-1]
