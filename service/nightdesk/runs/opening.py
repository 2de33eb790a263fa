"""Where a run starts from: its plan, its scope, and the evidence of the run that it follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from nightdesk.access.callers import Caller
from nightdesk.agents.data import spelt
from nightdesk.agents.reuse import guide
from nightdesk.agents.skillbook import Skillbook
from nightdesk.errors import Conflict, InvalidInput, NotFound
from nightdesk.runs.export.task import short_form
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import ENDED, Progress, RunRequest
from nightdesk.teams.definition import Task, Team
from nightdesk.teams.roster import Roster
from nightdesk.teams.state import TeamState
from nightdesk_memory.library import NOTES, Library
from nightdesk_skills.skill import InvalidSkill, Skill


@dataclass
class Opener:
    library: Library
    ledger: Ledger
    skills: Skillbook
    roster: Roster
    has_web: bool

    def scope(self, caller: Caller, wanted: Sequence[str] | None) -> dict[str, int]:
        """The collections to search, with their sizes. Those that start with _ are searched only when named."""
        known = {name: size for name, size in self.library.collections().items() if caller.may_read(name)}
        if wanted is None:
            return {name: size for name, size in known.items() if not name.startswith("_")}
        if unknown := [name for name in wanted if name not in known]:
            raise NotFound(f"There is no collection named {unknown[0][:100]!r}.")
        return {name: known[name] for name in wanted}

    def open(self, caller: Caller, request: RunRequest) -> Progress:
        needs_sources = request.kind in ("ask", "report", "check")
        caller.require("reader" if needs_sources else "member")
        collections, web, inherited = request.collections, request.web, dict[str, Any]()
        if request.follows:
            earlier = self.ledger.get(request.follows, caller)
            if earlier.status not in ENDED:
                raise Conflict("The run that this one follows has not ended yet.")
            collections = earlier.progress.collections if collections is None else collections
            web = earlier.progress.web if web is None else web
            inherited = earlier.progress.model_dump(
                include={"pages", "subject"} if earlier.progress.plan != "check" else set()
            )
        scope = self.scope(caller, collections)
        web = self.has_web or (collections == [] and needs_sources) if web is None else web
        if collections == [] and needs_sources and not web and not inherited.get("pages"):
            raise InvalidInput("There is nothing to search: name a collection, or allow the web.")
        progress = Progress(
            plan=request.kind, collections=list(scope), web=web, documents=sum(scope.values()), **inherited
        )
        progress.approval = caller.oversight(request.approval)
        if request.kind == "skill":
            _open_skill(self.skills.seen_by(caller).get(request.name or "").skill, request, progress)
        if request.kind == "team":
            _open_team(Team.read(self.roster.get(request.name or "", caller)), request, progress)
        if progress.plan == "check":
            progress.checked, progress.web = (
                document_to_check((progress.request or request).text, caller, self.library),
                False,
            )
        return progress


def document_to_check(name: str, caller: Caller, library: Library) -> str:
    found = [d for d in library.called(name) if caller.may_read(d.collection) and d.collection != NOTES]
    if not found:
        raise NotFound(f"There is no readable document with the name or id {name[:100]!r}.")
    if len(found) > 1:
        raise InvalidInput(f"Several collections hold {name!r}. Give its id: {', '.join(d.id for d in found[:5])}.")
    return found[0].id


def _open_skill(skill: Skill, request: RunRequest, progress: Progress) -> None:
    if request.web is None and str(skill.manifest.metadata.get("nightdesk-web")).lower() == "false":
        progress.web = False
    if not skill.code and not skill.kind:  # instructions for a task
        text = request.input if isinstance(request.input, str) else " ".join(map(str, request.input.values()))
        progress.plan, progress.question = "task", text or skill.manifest.description
        progress.task.guide, progress.reused = guide(skill, progress.question), skill.name
        return
    if isinstance(request.input, str):
        raise InvalidInput(f"The input of {skill.name} is an object with: {', '.join(skill.parameters) or 'nothing'}.")
    try:
        inputs = skill.checked(request.input)
    except InvalidSkill as error:
        raise InvalidInput(str(error)) from None
    progress.reused = skill.name
    if not skill.code:
        become(progress, request, skill, inputs)


def _open_team(team: Team, request: RunRequest, progress: Progress) -> None:
    inputs = {name: " ".join((short_form(value) or spelt(value)).split()) for name, value in request.inputs.items()}
    if request.agent:
        _alone(team, request.agent, request)
    if isinstance(request.input, str) and (request.agent or len(team.inputs) == 1):
        inputs = dict.fromkeys(team.inputs, "the subject" if request.agent else request.input)
    subjects = [] if request.agent and not request.inputs else [inputs[name] for name in team.inputs if name in inputs]
    team.fill({"current_year": str(date.today().year)} | inputs)
    if request.agent and isinstance(request.input, str):
        team.tasks = {"trial": Task(description=request.input, agent=request.agent, context=[])}
    progress.team = TeamState(team=team, subjects=subjects)
    if any(task.human_input for task in team.tasks.values()) and not progress.needs_signing_off:
        progress.approval = "final"


def _alone(team: Team, agent: str, request: RunRequest) -> None:
    """With inputs instead of a text, it does its own first task."""
    if agent not in team.agents:
        raise NotFound(f"The team has no agent named {agent[:100]!r}. It has: {', '.join(team.agents)}.")
    name, task = next((pair for pair in team.tasks.items() if pair[1].agent == agent), next(iter(team.tasks.items())))
    own = {name: task.model_copy(update={"agent": agent, "critic": None, "context": []})}
    team.agents, team.tasks = {agent: team.agents[agent]}, {} if isinstance(request.input, str) else own
    team.process, team.manager = "sequential", None


def become(progress: Progress, request: RunRequest, skill: Skill, inputs: dict[str, Any]) -> None:
    """The run goes on as the question, report, check or task that the skill stands for."""
    text = " ".join(skill.request_for(inputs).split(" "))
    if not any(map(str.isalnum, text)) or not all(str(value).strip() for value in inputs.values()):
        raise InvalidInput(f"The inputs of {skill.name} must not be empty.")
    progress.request = request.model_copy(update={"kind": skill.kind, "input": text, "name": None})
    progress.plan, progress.stage = str(skill.kind), 0
    progress.web &= skill.kind != "check"
