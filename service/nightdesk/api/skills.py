"""Skills: listing, importing, exporting, rolling back and repairing them, and saving a run as one."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict, Field, JsonValue
from starlette.concurrency import run_in_threadpool

from nightdesk.agents.skillbook import Skillbook, Stored
from nightdesk.api.common import Listing, TheCaller, TheDesk, Wait
from nightdesk.api.runs import TheRun, when_settled
from nightdesk.errors import InvalidInput
from nightdesk.runs.records import Run
from nightdesk.runs.saving import save_as_skill
from nightdesk_skills.skill import NAME, InvalidSkill, Skill

router = APIRouter(tags=["skills"])


async def _skills(desk: TheDesk, caller: TheCaller) -> Skillbook:
    return desk.skills(caller)


TheSkills = Annotated[Skillbook, Depends(_skills)]


class SkillSummary(BaseModel):
    name: str
    description: str
    version: int = Field(description="0 is the built-in one.")
    status: str = Field(description="`ok` or `failing`.")
    problem: str | None
    inputs: dict[str, Any] = Field(description="A JSON schema.")
    examples: int
    uses: int

    @classmethod
    def of(cls, stored: Stored) -> SkillSummary:
        skill = stored.skill
        return cls(
            name=skill.name,
            description=skill.manifest.description,
            version=stored.version,
            status="failing" if stored.problem else "ok",
            problem=stored.problem,
            inputs=skill.form.model_json_schema(),
            examples=len(skill.examples),
            uses=stored.uses,
        )


class WholeSkill(SkillSummary):
    versions: list[int]
    files: dict[str, str]


class Folder(BaseModel):
    files: dict[str, str] = Field(
        description="Each file's text, by its path. One is SKILL.md.",
        examples=[{"SKILL.md": "---\nname: tone\ndescription: How we write.\n---\nBe brief."}],
    )


class Naming(BaseModel):
    name: str = Field(max_length=64, pattern=NAME, examples=["price"])


class Saved(Naming):
    inputs: dict[str, JsonValue] = Field(description="Each input, with its value in that run.")


class RollBack(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int | None = Field(None, description="Default: the one before.", examples=[1])


def _whole(skills: Skillbook, stored: Stored) -> WholeSkill:
    versions = skills.versions(stored.skill.name)
    return WholeSkill(**dict(SkillSummary.of(stored)), versions=versions, files=stored.skill.files)


@router.get("/skills")
def list_skills(skills: TheSkills) -> Listing[SkillSummary]:
    return Listing(items=list(map(SkillSummary.of, skills.all())))


@router.get("/skills/{name}")
def get_skill(skills: TheSkills, name: str, version: int | None = None) -> WholeSkill:
    return _whole(skills, skills.get(name, version))


@router.put("/skills/{name}")
def put_skill(skills: TheSkills, name: str, body: Folder) -> WholeSkill:
    """Makes a new version, if it passes its examples."""
    try:
        skill = Skill.from_files(body.files)
    except InvalidSkill as error:
        raise InvalidInput(str(error)) from None
    if skill.name != name:
        raise InvalidInput(f"SKILL.md calls the skill {skill.name}, and the address calls it {name[:100]}.")
    return _whole(skills, skills.put(skill, is_imported=True))


@router.delete("/skills/{name}", status_code=204)
def delete_skill(skills: TheSkills, name: str) -> None:
    skills.delete(name)


@router.post("/skills/{name}/rollback")
def roll_back_skill(skills: TheSkills, name: str, body: RollBack | None = None) -> WholeSkill:
    return _whole(skills, skills.roll_back(name, body.version if body else None))


@router.post("/runs/{run_id}/repair")
async def repair_skill(desk: TheDesk, run: TheRun, caller: TheCaller, wait: Wait = 0) -> Run:
    """For a failed call of a skill: has the model mend the skill, and calls it again with the same inputs."""
    return await when_settled(desk.ledger, await run_in_threadpool(desk.start_repair, caller, run), wait)


@router.post("/runs/{run_id}/skill")
def save_run(desk: TheDesk, run: TheRun, caller: TheCaller, body: Naming) -> Saved:
    return Saved(name=body.name, inputs=save_as_skill(run, body.name, caller, desk.steps))
