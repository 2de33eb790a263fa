"""Where a run starts from: its plan, its scope, and the evidence of the run that it follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nightdesk.agents.reuse import guide
from nightdesk.agents.skillbook import Skillbook
from nightdesk.errors import Conflict, InvalidInput, NotFound
from nightdesk.runs.ledger import Ledger
from nightdesk.runs.records import ENDED, Progress, RunRequest
from nightdesk_memory.library import Library
from nightdesk_skills.skill import InvalidSkill, Skill


@dataclass
class Opener:
    library: Library
    ledger: Ledger
    skills: Skillbook
    has_web: bool

    def scope(self, wanted: Sequence[str] | None) -> dict[str, int]:
        """The collections to search, with their sizes. Those that start with _ are searched only when named."""
        known = self.library.collections()
        if wanted is None:
            return {name: size for name, size in known.items() if not name.startswith("_")}
        if unknown := [name for name in wanted if name not in known]:
            raise NotFound(f"There is no collection named {unknown[0][:100]!r}.")
        return {name: known[name] for name in wanted}

    def open(self, request: RunRequest) -> Progress:
        collections, web, inherited = request.collections, request.web, dict[str, Any]()
        if request.follows:
            earlier = self.ledger.get(request.follows)
            if earlier.status not in ENDED:
                raise Conflict("The run that this one follows has not ended yet.")
            collections = earlier.progress.collections if collections is None else collections
            web = earlier.progress.web if web is None else web
            inherited = earlier.progress.model_dump(
                include={"pages", "subject"} if earlier.progress.plan != "check" else set()
            )
        scope = self.scope(collections)
        needs_sources = request.kind in ("ask", "report", "check")
        web = self.has_web or (collections == [] and needs_sources) if web is None else web
        if collections == [] and needs_sources and not web and not inherited.get("pages"):
            raise InvalidInput("There is nothing to search: name a collection, or allow the web.")
        progress = Progress(
            plan=request.kind, collections=list(scope), web=web, documents=sum(scope.values()), **inherited
        )
        if request.kind == "skill":
            self._open_skill(request, progress)
        if progress.plan == "check":
            self._require_document((progress.request or request).text)
            progress.web = False
        return progress

    def _open_skill(self, request: RunRequest, progress: Progress) -> None:
        skill = self.skills.get(request.name or "").skill
        if request.web is None and str(skill.manifest.metadata.get("nightdesk-web")).lower() == "false":
            progress.web = False
        if not skill.code and not skill.kind:  # instructions for a task
            text = request.input if isinstance(request.input, str) else " ".join(map(str, request.input.values()))
            progress.plan, progress.question = "task", text or skill.manifest.description
            progress.task.guide, progress.reused = guide(skill, progress.question), skill.name
            return
        if isinstance(request.input, str):
            raise InvalidInput(
                f"The input of {skill.name} is an object with: {', '.join(skill.parameters) or 'nothing'}."
            )
        try:
            inputs = skill.checked(request.input)
        except InvalidSkill as error:
            raise InvalidInput(str(error)) from None
        progress.reused = skill.name
        if not skill.code:
            become(progress, request, skill, inputs)

    def _require_document(self, name: str) -> None:
        found = self.library.called(name)
        if not found:
            raise NotFound(f"There is no readable document with the name or id {name[:100]!r}.")
        if len(found) > 1:
            raise InvalidInput(f"Several collections hold {name!r}. Give its id: {', '.join(d.id for d in found[:5])}.")


def become(progress: Progress, request: RunRequest, skill: Skill, inputs: dict[str, Any]) -> None:
    """The run goes on as the question, report, check or task that the skill stands for."""
    text = " ".join(skill.request_for(inputs).split(" "))
    if not any(map(str.isalnum, text)) or not all(str(value).strip() for value in inputs.values()):
        raise InvalidInput(f"The inputs of {skill.name} must not be empty.")
    progress.request = request.model_copy(update={"kind": skill.kind, "input": text, "name": None})
    progress.plan, progress.stage = str(skill.kind), 0
    progress.web &= skill.kind != "check"
