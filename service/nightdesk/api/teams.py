"""Teams. A run of the kind `team` sets one to work."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import Field

from nightdesk.api.common import Listing, TheCaller, TheDesk
from nightdesk.teams.definition import Definition, Team

router = APIRouter(prefix="/teams", tags=["teams"])


class StoredTeam(Definition):
    name: str
    inputs: list[str]
    members: list[str]
    unsupported: list[str] = Field(description="The keys and tools in its files that have no effect here.")

    @classmethod
    def of(cls, name: str, definition: Definition) -> StoredTeam:
        team = Team.read(definition)
        return cls(
            **dict(definition), name=name, inputs=team.inputs, members=list(team.agents), unsupported=team.unsupported
        )


@router.get("")
def list_teams(desk: TheDesk, caller: TheCaller) -> Listing[StoredTeam]:
    return Listing(items=[StoredTeam.of(*named) for named in desk.roster.all(caller).items()])


@router.get("/{name}")
def get_team(desk: TheDesk, caller: TheCaller, name: str) -> StoredTeam:
    return StoredTeam.of(name, desk.roster.get(name, caller))


@router.put("/{name}")
def put_team(
    desk: TheDesk, caller: TheCaller, name: Annotated[str, Path(pattern=r"^\w[\w.-]{0,63}$")], body: Definition
) -> StoredTeam:
    desk.roster.put(name, body, caller)
    return StoredTeam.of(name, body)


@router.delete("/{name}", status_code=204)
def delete_team(desk: TheDesk, caller: TheCaller, name: str) -> None:
    desk.roster.delete(name, caller)
