"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException

from nightdesk.errors import DISK_FULL, NightdeskError, described, is_disk_full

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "A problem document.", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail.encode(errors="replace").decode())
    return JSONResponse(body.model_dump(), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(NightdeskError)
    async def expected(_: Request, error: NightdeskError) -> JSONResponse:
        return problem(error.http_status, str(error))

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, "; ".join(map(described, error.errors()[:5])))

    @app.exception_handler(DBAPIError)
    @app.exception_handler(OSError)
    async def not_stored(_: Request, error: Exception) -> JSONResponse:
        if not is_disk_full(error):
            raise error
        return problem(507, DISK_FULL)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> JSONResponse:
        return problem(500, f"The request failed ({type(error).__name__}). The service's log has the details.")
