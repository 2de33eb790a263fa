"""Has the model mend a failing skill. Its version counts only if the old examples pass."""

from typing import Any

from nightdesk.agents.choices import ATTEMPTS
from nightdesk.agents.context import Context
from nightdesk.agents.host import Host
from nightdesk.agents.skillbook import Stored
from nightdesk.agents.state import Step
from nightdesk.errors import Conflict
from nightdesk_skills.skill import SCRIPT, InvalidSkill, Skill


def repair(context: Context, stored: Stored, inputs: dict[str, Any]) -> Stored | None:
    """`inputs` are those that it failed on. Without examples nothing would show that a new version is still right."""
    old, gateway = stored.skill, context.tools.gateway
    code, files = old.code or "", context.contents(context.files_in(" ".join(map(str, inputs.values()))))
    for _ in range(ATTEMPTS if old.examples and gateway.is_usable(context.trail) else 0):
        host = Host(context)
        error = host.execute(code, inputs, files).error
        try:
            if not error and code != old.code:
                return context.workshop.skills.put(Skill.from_files(old.files | {SCRIPT: code}))
        except (Conflict, InvalidSkill) as refusal:
            error = str(refusal)
        context.state.steps.append(Step(tool="python", input=code, result=error or "", ok=False))
        seen = "".join(f"\n{call} gave {result!r:.300}" for call, result in list(host.calls.items())[:2])
        evidence = f"```python\n{code[:3000]}\n```\nWith {inputs!r:.300}:{seen}\n{error}"
        written = gateway.write_code(context.trail, "repair", 500, evidence, task=old.manifest.description)
        if not written or any(step.input.strip() == written.strip() for step in context.state.steps):
            break
        code = f"{written.strip()}\n"
    return None
