"""Checks the key and the size of every request before anything else reads it."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nightdesk.api.problems import problem
from nightdesk.keys import key_id
from nightdesk_memory.database import Database

OPEN_PATHS = ("/healthz", "/docs", "/openapi.json")
OPEN_PREFIX = "/static-offline-docs/"
LARGEST_UPLOAD = 256 * 2**20
LARGEST_BODY = 8 * 2**20


class Gate:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self.app, self.database = app, database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in OPEN_PATHS or scope["path"].startswith(OPEN_PREFIX):
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        scheme, _, key = headers.get("authorization", "").partition(" ")
        known = await run_in_threadpool(key_id, self.database, key.strip())
        if scheme.lower() != "bearer" or not known:
            detail = "Send a valid API key in the header 'Authorization: Bearer KEY'."
            return await problem(401, detail, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        scope.setdefault("state", {})["key"] = known
        limit = LARGEST_UPLOAD if scope["path"].endswith(("/documents", "/import", "/batches")) else LARGEST_BODY
        declared, received = int(headers.get("content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > limit:
                raise HTTPException(413, f"The request is larger than the limit of {limit // 2**20} MB.")
            return message

        return await self.app(scope, counted, send)
