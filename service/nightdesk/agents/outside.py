"""The tool that calls an MCP server's. It is picked from the task's words and the server's descriptions alone."""

import json

from nightdesk.agents.context import Context
from nightdesk.agents.state import Step
from nightdesk.agents.toolbox import OutsideTool
from nightdesk.errors import Unreadable
from nightdesk.models.forms import form_of

LEAST_CLOSENESS = 0.45
LONGEST_RESULT = 100_000


def fitting_tool(context: Context) -> OutsideTool | None:
    toolbox, text = context.workshop.toolbox, context.text[:1000]

    def find() -> dict[str, object] | None:
        if not (tools := toolbox.tools(context.trail) if toolbox else []):
            return None
        described = [f"{tool.name.replace('_', ' ')}: {tool.description[:500]}" for tool in tools]
        vectors = context.tools.encoders.embedder.embed_again([text, *described])
        is_named = [
            any(form in text for form in (f"{t.name} tool", f"tool {t.name}", *[t.name] * ("_" in t.name)))
            for t in tools
        ]
        closeness = vectors[1:] @ vectors[0] + is_named
        return tools[int(closeness.argmax())].model_dump() if closeness.max() > LEAST_CLOSENESS else None

    found, notices = context.trail.tape("outside tools", text, lambda: (find(), context.trail.notices))
    for notice in notices:
        context.trail.notice(notice)
    return OutsideTool.model_validate(found) if found else None


def mcp(context: Context, step: Step) -> None:
    tool, toolbox, trail = fitting_tool(context), context.workshop.toolbox, context.trail
    if tool is None or not (step.input or _fill_in(context, tool, step)):
        step.ok, step.result = False, "The chat model did not fill in the tool's inputs."
        return
    step.input = context.permitted(f"Call the tool {tool.name} of {tool.server} with:\n", step.input)
    trail.private = True
    try:
        arguments = form_of(tool.inputs).model_validate_json(step.input).root
        text = trail.tape(
            "outside tool", step.input, lambda: toolbox.call(tool, arguments, trail)[:LONGEST_RESULT] if toolbox else ""
        )
    except (ValueError, Unreadable) as error:
        step.ok, step.result = False, "The inputs do not fit the tool." if isinstance(error, ValueError) else str(error)
        return
    step.result = text[:2000]
    context.succeed(text)


def _fill_in(context: Context, tool: OutsideTool, step: Step) -> bool:
    gateway, names = context.tools.gateway, list(tool.inputs.get("properties") or [])
    if not names:
        step.input = "{}"
    elif gateway.is_usable(context.trail):
        evidence = f"{tool.description[:600]}\nInputs: {', '.join(names)}"
        reply = gateway.ask(context.trail, "inputs", form_of(tool.inputs), 200, evidence, task=context.text[:2000])
        step.input = json.dumps(reply.root, ensure_ascii=False) if reply else ""
    return bool(step.input)
