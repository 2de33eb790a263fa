"""What lets tasks reach further: credentials for hosts, and the tools of MCP servers."""

import math

from fastapi import APIRouter
from pydantic import BaseModel, Field

from nightdesk.agents.credentials import Credentials, origin_of
from nightdesk.agents.toolbox import OutsideTool
from nightdesk.api.common import ADMIN_ONLY, Listing, TheDesk
from nightdesk.trail import Trail

router = APIRouter(tags=["tasks"], dependencies=[ADMIN_ONLY])


class Host(BaseModel):
    host: str = Field(
        pattern=r"^[^\x00-\x20]{1,300}$",
        description="A host, which means HTTPS, or `http://host:port`.",
        examples=["api.example.com"],
    )
    header: str = Field("Authorization", pattern=r"^[A-Za-z0-9-]{1,100}$")


class Credential(Host):
    value: str = Field(pattern=r"^[!-~][ -~]{0,8000}$", examples=["Bearer 1234"])


class OutsideTools(Listing[OutsideTool]):
    problems: list[str]


@router.get("/credentials")
def list_credentials(desk: TheDesk) -> Listing[Host]:
    """Their values are never shown."""
    return Listing(
        items=[Host(host=host, header=header) for host, header in Credentials(desk.database).listed().items()]
    )


@router.put("/credentials")
def put_credential(desk: TheDesk, body: Credential) -> Host:
    Credentials(desk.database).put(body.host, body.header, body.value.strip())
    return Host(host=origin_of(body.host), header=body.header)


@router.delete("/credentials", status_code=204)
def delete_credential(desk: TheDesk, host: str) -> None:
    Credentials(desk.database).delete(host)


@router.get("/tools")
def list_tools(desk: TheDesk) -> OutsideTools:
    """Those of the servers in mcp.json."""
    trail, toolbox = Trail(math.inf), desk.workshop.toolbox
    return OutsideTools(items=toolbox.tools(trail) if toolbox else [], problems=trail.notices)
