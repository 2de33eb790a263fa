"""The memory, skills and teams."""

from typing import Literal, get_args

from fastapi import APIRouter, Request, Response

from nightdesk.api import memory, skills, teams
from nightdesk.api.common import Cursor, TheCaller, TheDesk
from nightdesk.teams.definition import Team, Tool
from nightdesk.ui.rendering import render

router = APIRouter()


@router.get("/memory")
def memory_page(
    request: Request,
    keeper: memory.TheKeeper,
    q: str = "",
    area: Literal["facts", "solutions", "fragments"] = "facts",
    cursor: Cursor = 0,
) -> Response:
    return render(request, "memory", q=q, area=area, listing=memory.list_memories(keeper, q, area, False, cursor, 30))


@router.get("/skills")
def skills_page(request: Request, book: skills.TheSkills) -> Response:
    return render(request, "skills", skills=book.all())


@router.get("/skills/{name}")
def skill_page(request: Request, book: skills.TheSkills, name: str, version: int | None = None) -> Response:
    return render(request, "skill", skill=skills.get_skill(book, name, version), in_use=book.get(name).version)


@router.get("/teams")
def teams_page(request: Request, desk: TheDesk, caller: TheCaller) -> Response:
    return render(request, "teams", teams=teams.list_teams(desk, caller).items, tools=get_args(Tool))


@router.get("/teams/{name}")
def team_page(request: Request, desk: TheDesk, caller: TheCaller, name: str) -> Response:
    stored = teams.get_team(desk, caller, name)
    team = Team.read(stored)
    for place, task in enumerate(team.tasks.values()):  # left to the default, it follows the form's order
        task.context = None if task.context == list(team.tasks)[:place] else task.context
    return render(request, "team", stored=stored, team=team, tools=get_args(Tool))
