"""Every error as an RFC 9457 problem document."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from sqlalchemy.exc import DataError, SQLAlchemyError
from starlette.exceptions import HTTPException

from nightdesk.errors import DISK_FULL, NightdeskError, described, is_disk_full
from nightdesk_memory.database import is_away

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


def storage_problem(error: Exception) -> JSONResponse:
    """Raises the error again if it is of no kind that we expect."""
    if is_disk_full(error):
        return problem(507, DISK_FULL)
    if is_away(error):
        return problem(503, "The database does not answer just now. Try again shortly.", {"Retry-After": "2"})
    if isinstance(error, UnicodeEncodeError) or (isinstance(error, DataError) and "NUL" in str(error.orig)):
        return problem(422, "The request holds a NUL or half of a surrogate pair, which is no text.")
    raise error


@contextmanager
def as_a_bad_request() -> Iterator[None]:
    """For a body that a route validates by itself."""
    try:
        yield
    except ValidationError as error:
        raise RequestValidationError([fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]) from None


def install(app: FastAPI) -> None:
    def reply(request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
        """A person who has opened a page gets one."""
        is_a_page = "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/v1")
        error_page: Callable[[Request, int, str], Response] = app.state.error_page
        return error_page(request, status, detail) if is_a_page else problem(status, detail, headers)

    @app.exception_handler(NightdeskError)
    async def expected(request: Request, error: NightdeskError) -> Response:
        return reply(
            request, error.http_status, str(error), {"Retry-After": "10"} if error.http_status == 429 else None
        )

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        detail = "The body is nested too deeply." if isinstance(error.__cause__, RecursionError) else error.detail
        return reply(request, error.status_code, detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return reply(request, 422, "; ".join(map(described, error.errors()[:5])))

    @app.exception_handler(SQLAlchemyError)
    @app.exception_handler(OSError)
    @app.exception_handler(UnicodeError)
    async def not_stored(_: Request, error: Exception) -> Response:
        return storage_problem(error)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> Response:
        return problem(500, f"The request failed ({type(error).__name__}). The service's log has the details.")
