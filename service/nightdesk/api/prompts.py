"""The prompts, and the owner's versions of them."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from nightdesk.api.common import ADMIN_ONLY, Listing, TheDesk
from nightdesk.models.prompts import SHIPPED, Prompt

router = APIRouter(prefix="/prompts", tags=["prompts"], dependencies=[ADMIN_ONLY])


class Wording(BaseModel):
    text: str = Field(max_length=10_000, pattern=r"^[^\x00]*$", examples=["Answer in JSON.\n$evidence\n$question"])


@router.get("")
def list_prompts(desk: TheDesk) -> Listing[Prompt]:
    return Listing(items=list(map(desk.tools.gateway.prompts.get, SHIPPED)))


@router.put("/{name}")
def put_prompt(desk: TheDesk, name: str, body: Wording) -> Prompt:
    """It must keep its placeholders, and is used from the next call on."""
    desk.tools.gateway.prompts.put(name, body.text)
    return desk.tools.gateway.prompts.get(name)


@router.delete("/{name}", status_code=204)
def reset_prompt(desk: TheDesk, name: str) -> None:
    desk.tools.gateway.prompts.put(name, None)
