"""The checker on its own."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from nightdesk.api.common import TheDesk
from nightdesk.research.check import check_against_texts
from nightdesk.research.claims import Citation, Verdict
from nightdesk.runs.records import LONGEST_INPUT, Input

router = APIRouter(tags=["checker"])


class CheckRequest(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"claim": "It lasts ten years.", "sources": ["The warranty lasts 10 years."]}]}
    )

    claim: Input
    sources: list[Annotated[str, Field(max_length=10 * LONGEST_INPUT)]] = Field(
        min_length=1, max_length=20_000, fail_fast=True
    )


class CheckReply(BaseModel):
    verdict: Verdict
    score: float = Field(description="From 0 to 1; higher is better supported.")
    citations: list[Citation] = Field(description="`source` is the place in `sources`, counted from 0.")


@router.post("/check")
def check_claim(desk: TheDesk, body: CheckRequest) -> CheckReply:
    with desk.tools.embedding.yielding():
        checked = check_against_texts(body.claim, body.sources, desk.tools.encoders)
    citations = [quote.citation() for quote in checked.quotes]
    return CheckReply(verdict=checked.verdict, score=round(checked.score, 4), citations=citations)
