"""Signing in with a key or a one-time link, and out again."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from nightdesk.access.callers import Caller
from nightdesk.access.sessions import SESSION_LIFETIME
from nightdesk.api.common import TheDesk
from nightdesk.api.gate import COOKIE, is_foreign
from nightdesk.desk import Desk
from nightdesk.errors import Forbidden
from nightdesk.ui.rendering import render

router = APIRouter()


@router.get("/signin")
def sign_in_page(request: Request, desk: TheDesk, link: str = "") -> Response:
    if link:
        return _signed_in(
            request, desk, desk.sessions.redeem(link), "This link has been used, or is more than an hour old."
        )
    return render(request, "signin", problem=None)


@router.post("/signin")
def sign_in(request: Request, desk: TheDesk, key: Annotated[str, Form()] = "") -> Response:
    if is_foreign(request):
        raise Forbidden("Sign in on nightdesk's own page.")
    return _signed_in(
        request, desk, desk.keys.with_secret(key.strip()), "That key is not known, or is no longer valid."
    )


@router.post("/signout", status_code=204)
def sign_out(request: Request, response: Response, desk: TheDesk) -> None:
    desk.sessions.close(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.get("/favicon.ico")
def icon() -> Response:
    return RedirectResponse("/static/icon.svg")


def _signed_in(request: Request, desk: Desk, caller: Caller | None, problem: str) -> Response:
    if caller is None or not caller.is_valid:
        return render(request, "signin", 401, problem=problem)
    reply, is_secure = (
        RedirectResponse("/", 303),
        "https" in (request.url.scheme, request.headers.get("x-forwarded-proto")),
    )
    seconds = int(SESSION_LIFETIME.total_seconds())
    reply.set_cookie(COOKIE, desk.sessions.open(caller), seconds, httponly=True, samesite="lax", secure=is_secure)
    return reply
