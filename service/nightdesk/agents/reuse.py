"""Finds a skill for a task, runs it, and saves what worked as a new one."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nightdesk.agents.context import Context
from nightdesk.agents.host import Host
from nightdesk.agents.lifting import inputs_in, skill_from_code, with_values_of
from nightdesk.agents.skillbook import Stored
from nightdesk.agents.state import Step
from nightdesk.errors import Conflict
from nightdesk.recall.sameness import is_the_same
from nightdesk_memory.text import sentences, terms
from nightdesk_skills.sandbox import Execution
from nightdesk_skills.skill import Example, InvalidSkill, Skill

LEAST_CLOSENESS = 0.35
LEAST_WITH_ITS_VERB = 0.5
LEAST_RELEVANCE = -2.0  # the ranker's logit, for a skill that is known only by its description
LONGEST_GUIDE = 700  # characters
LARGEST_EXAMPLE = 500_000


class StartsARun(Exception):
    """The skill is a question, a report or a check."""

    def __init__(self, stored: Stored, inputs: dict[str, Any]) -> None:
        self.stored, self.inputs = stored, inputs


def as_they_were(context: Context, find: Callable[[], list[Stored]]) -> list[Stored]:
    """A replay gets the versions that the run got."""
    found = context.trail.tape(
        "skill", None, lambda: [(stored.skill.name, stored.version, stored.problem) for stored in find()]
    )
    return [replace(context.workshop.skills.get(name, version), problem=problem) for name, version, problem in found]


def skill(context: Context, step: Step) -> None:
    step.ok, step.result = False, "No skill fits."
    for stored in as_they_were(context, lambda: context.workshop.skills.nearest(context.text, 0.2)):
        found = stored.skill
        if stored.problem or (not found.code and not found.kind and not _is_described(context, found)):
            continue
        if not found.code and not found.kind:
            context.state.guide, context.skill_used = guide(found, context.text), found.name
            step.input, step.ok, step.result = found.name, True, "Its instructions guide the task."
            return
        if (inputs := _inputs(context, found)) is None:
            continue
        if found.kind and not found.code:
            raise StartsARun(stored, inputs)
        step.input = f"{found.name} {json.dumps(inputs, ensure_ascii=False)}"
        done = call(context, stored, inputs)
        step.ok, step.result = not done.error, done.error or str(context.output)[:2000]
        return


def call(context: Context, stored: Stored, inputs: dict[str, Any]) -> Execution:
    """A skill that fails by its own fault is marked."""
    host, skills, found = Host(context, may_remember=True), context.workshop.skills, stored.skill
    named = (
        context.files_in(f"{found.request_for(inputs)} {' '.join(map(str, inputs.values()))}")
        if "open(" in (found.code or "")
        else {}
    )
    done = host.execute(found.code or "", inputs, context.contents(named))
    if not done.error:
        context.succeed(done.output.strip() if done.value is None else done.value)
        context.skill_used = found.name
        context.trail.tape("use", None, lambda: skills.count_use(stored))
        if done.value is not None and done.output.strip():
            context.trail.notice(done.output.strip()[:300])
    elif not host.was_refused and not done.error.startswith("FileNotFoundError"):
        problem = done.error.partition(":")[0]  # the rest may quote a source
        if context.trail.tape("failure", None, lambda: skills.mark_failing(stored, problem)):
            context.trail.notice(f"The skill {found.name} is marked as failing. Repair it, or roll it back.")
    return done


def save(context: Context, name: str | None = None) -> Skill | None:
    """Keeps the code that solved the task, if it gives the same result again in a fresh sandbox."""
    state, skills = context.state, context.workshop.skills
    files = {
        name: data.decode() for name, data in context.contents(context.named_files).items() if "open(" in state.code
    }
    example = Example(output=context.output, files=files, calls=state.calls)
    if not state.code or len(example.model_dump_json()) > LARGEST_EXAMPLE:
        return None
    try:
        made = skill_from_code(name, context.text, state.code, example)
        for number in range(2, 100) if name is None else []:
            taken = skills.find(made.name)
            if not skills.is_taken(made.name) or (
                taken and taken.key == context.key and taken.skill.request == made.request
            ):
                break
            made = skill_from_code(
                f"{made.name.rstrip('0123456789').rstrip('-')}-{number}", context.text, state.code, example
            )
        sources = context.trail.versions_read if context.named_files else set()
        return skills.put(made, sources | _cited(context)).skill
    except InvalidSkill:
        return None
    except Conflict:
        if name:
            raise
        return None


def guide(found: Skill, task: str) -> str:
    """As much of the instructions as a small model can read: those that share most words with the task, in order."""
    lines, wanted = (
        [line for line in sentences(found.instructions) if not line.startswith(("#", "```"))],
        set(terms(task)),
    )
    kept, room = set(), LONGEST_GUIDE
    for place in sorted(range(len(lines)), key=lambda place: -len(wanted & set(terms(lines[place])))):
        if len(lines[place]) <= room:
            kept.add(place)
            room -= len(lines[place])
    return " ".join(["Instructions:", *(lines[place] for place in sorted(kept))])


def _cited(context: Context) -> set[int]:
    citations = [citation for section in context.sections for claim in section.claims for citation in claim.citations]
    return {version for c in citations if (version := context.tools.library.version_id(c.document, c.version))}


def _is_described(context: Context, found: Skill) -> bool:
    encoders, description = context.tools.encoders, found.manifest.description
    vectors = encoders.embedder.embed_again([context.text[:1000], description])
    if found.name in context.text.lower() and "-" in found.name:
        return True
    closeness = vectors[0] @ vectors[1]
    if closeness <= LEAST_CLOSENESS or goes_the_other_way(context.text[:1000], description):
        return False
    has_its_verb = closeness > LEAST_WITH_ITS_VERB and terms(description)[:1] == terms(context.text[:1000])[:1]
    return has_its_verb or encoders.ranker().score(context.text[:1000], [description])[0] > LEAST_RELEVANCE


def goes_the_other_way(task: str, description: str) -> bool:
    """Miles to kilometres, and kilometres to miles, look the same to the encoders."""
    asked, offered = (
        [set(terms(side)) for side in re.split(r" (?:in)?to ", text, maxsplit=1)] for text in (task, description)
    )
    if len(asked) < 2 or len(offered) < 2:
        return False
    return any(asked[side] & offered[1 - side] and not asked[side] & offered[side] for side in (0, 1)) or bool(
        (asked[1] - asked[0]) & (offered[0] - offered[1]) and (asked[0] - asked[1]) & (offered[1] - offered[0])
    )


def _inputs(context: Context, found: Skill) -> dict[str, Any] | None:
    """By the skill's own request if it has one. Otherwise the model copies them out, and each must be in the task."""
    text, gateway = context.text, context.tools.gateway
    inputs = inputs_in(text, found)
    if inputs is None and found.code and found.request:
        inputs = with_values_of(text, found)
        if inputs is None or not is_the_same(text, found.request_for(inputs), None, context.tools.encoders):
            return None
    if inputs is None and _is_described(context, found) and gateway.is_usable(context.trail):
        evidence = f"{found.manifest.description}\nInputs: {', '.join(found.parameters)}"
        reply = gateway.ask(context.trail, "inputs", found.form, 200, evidence, task=text[:2000])
        given = reply.model_dump(by_alias=True, exclude_defaults=True) if reply else None
        inputs = given and {name: value for name, value in given.items() if _is_in(value, text)}
        inputs = {} if given == {} else inputs
    try:
        return None if inputs is None else found.checked(inputs)
    except InvalidSkill:
        return None


def _is_in(value: Any, text: str) -> bool:
    if isinstance(value, list):
        return all(_is_in(item, text) for item in value)
    spelt = f"{value:.15g}" if isinstance(value, float) else str(value)
    return isinstance(value, bool) or spelt.casefold() in f"{text} {text.replace(',', '')}".casefold()
