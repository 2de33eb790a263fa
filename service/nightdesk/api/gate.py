"""Checks who is calling, how often and with how much, before anything else reads the request."""

import logging
import time
from ipaddress import ip_address

from limits import RateLimitItemPerMinute, storage, strategies
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nightdesk.access import audit
from nightdesk.access.callers import Caller
from nightdesk.api.problems import problem, storage_problem
from nightdesk.desk import Desk
from nightdesk.errors import may_pass

log = logging.getLogger(__name__)
OPEN_PATHS = ("/healthz", "/docs", "/openapi.json", "/signin", "/favicon.ico")
OPEN_PREFIXES = ("/static-offline-docs/", "/static/")
PROGRAMS_PREFIXES = ("/v1", "/mcp", "/metrics")
COOKIE, PAGES_HEADER = "nightdesk", "Nightdesk-Page"
LARGEST_UPLOAD, LARGEST_LIST, LARGEST_BODY, LARGEST_WITHOUT_A_KEY = 256 * 2**20, 32 * 2**20, 8 * 2**20, 2**20
# The reads that hand out a source's text, or much at once. Every other method is always logged.
LOGGED_READS = (
    "search",
    "get_text",
    "source_page",
    "download_file",
    "export_run",
    "export_batch",
    "export_memories",
    "export_audit",
)


class Gate:
    def __init__(self, app: ASGIApp, desk: Desk) -> None:
        self.app, self.desk = app, desk
        self._rates = strategies.FixedWindowRateLimiter(storage.MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, path, started = HTTPConnection(scope), scope["path"], time.monotonic()
        refusal: Response | None = None
        caller, limit = None, LARGEST_WITHOUT_A_KEY
        if "\0" in path or b"%00" in scope["query_string"]:
            refusal = problem(400, "An address cannot hold a NUL character.")
        elif path not in OPEN_PATHS and not path.startswith(OPEN_PREFIXES):
            try:
                caller = request.state.caller = await run_in_threadpool(self._identify, request)
                refusal = self._refusal(request, caller)
            except SQLAlchemyError as error:
                refusal = storage_problem(error)
            limit = _largest_body(request)
        declared, received = int(request.headers.get("content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > limit:
                raise HTTPException(413, f"The request is larger than the limit of {limit // 2**20} MB.")
            return message

        async def noted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route, status = getattr(scope.get("route"), "name", "none"), message["status"]
                MutableHeaders(scope=message).setdefault("X-Content-Type-Options", "nosniff")
                self.desk.monitor.answered(route, status, time.monotonic() - started)
                if caller and not refusal and (scope["method"] != "GET" or status == 403 or route in LOGGED_READS):
                    await run_in_threadpool(self._log, caller, route, f"{scope['method']} {path[:300]}", status)
            await send(message)

        return await (refusal or self.app)(scope, counted, noted)

    def _identify(self, request: HTTPConnection) -> Caller | None:
        settings, (scheme, _, secret) = self.desk.settings, request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (caller := self.desk.keys.with_secret(secret.strip())):
            return caller
        request.state.is_a_browser = True
        users = request.headers.getlist(settings.user_header)
        if (
            users
            and request.client
            and any(ip_address(request.client.host) in proxy for proxy in settings.trusted_proxies)
        ):
            return self.desk.keys.of_user(users[0]) if len(users) == 1 else None
        return self.desk.sessions.caller(request.cookies[COOKIE]) if COOKIE in request.cookies else None

    def _refusal(self, request: HTTPConnection, caller: Caller | None) -> Response | None:
        is_safe = request.scope["method"] in ("GET", "HEAD")
        if caller is None or not caller.is_valid:
            if is_safe and not request.scope["path"].startswith(PROGRAMS_PREFIXES):
                return RedirectResponse("/signin", 303)
            detail = "Send a valid API key in the header 'Authorization: Bearer KEY'."
            return problem(
                401, "This key has been revoked, or has expired." if caller else detail, {"WWW-Authenticate": "Bearer"}
            )
        # Another site can make a browser send its cookie, but not a header of our own.
        if (
            hasattr(request.state, "is_a_browser")
            and not is_safe
            and (PAGES_HEADER not in request.headers or is_foreign(request))
        ):
            return problem(403, "This request did not come from nightdesk's own pages. A program sends an API key.")
        if caller.rate_limit and not self._rates.hit(rate := RateLimitItemPerMinute(caller.rate_limit), caller.id):
            wait = max(1, round(self._rates.get_window_stats(rate, caller.id).reset_time - time.time()))
            return problem(
                429, f"This key may send {caller.rate_limit:,} requests a minute.", {"Retry-After": str(wait)}
            )
        return None

    def _log(self, caller: Caller, route: str, target: str, status: int) -> None:
        """The request has had its effect by now, so its reply is sent whatever happens here."""
        try:
            audit.write(self.desk.database, caller.id, f"api.{route}", target, detail=str(status))
        except Exception as error:
            if not may_pass(error):
                raise
            log.error("The audit log could not take %s by the key %s.", route, caller.id)


def _largest_body(request: HTTPConnection) -> int:
    """Parsed JSON takes many times its size in memory, and files are read one at a time."""
    path, is_files = request.scope["path"], request.headers.get("content-type", "").startswith("multipart/")
    if path.endswith("/import") or (path.endswith("/documents") and is_files):
        return LARGEST_UPLOAD
    return LARGEST_LIST if path.endswith(("/documents", "/batches")) else LARGEST_BODY


def is_foreign(request: HTTPConnection) -> bool:
    """Whether the browser says that another origin has made this request."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    hosts = [request.headers.get(name) for name in ("host", "x-forwarded-host")]
    return "origin" in request.headers and request.headers["origin"].partition("://")[2] not in hosts
