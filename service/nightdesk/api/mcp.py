"""MCP over streamable HTTP. Its library takes half a second to import, so it starts with the first request."""

import asyncio
from typing import Any

import httpx
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send


class McpEndpoint:
    def __init__(self, api: ASGIApp) -> None:
        self.api = api
        self._ready = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._serving = self._serving or asyncio.create_task(self._serve())
        await self._ready.wait()
        await self._manager.handle_request(scope, receive, send)

    async def _serve(self) -> None:
        try:
            self._manager = await run_in_threadpool(self._create_manager)
            async with self._manager.run():
                self._ready.set()
                await asyncio.Future()
        finally:
            self._ready.set()

    def _create_manager(self) -> Any:
        from mcp.server.transport_security import TransportSecuritySettings

        from nightdesk.mcp_tools import create_server

        def connect(context: Any) -> httpx.AsyncClient:
            key = {"Authorization": context.headers.get("authorization", "")}
            transport = httpx.ASGITransport(self.api, raise_app_exceptions=False)
            return httpx.AsyncClient(transport=transport, base_url="http://nightdesk/v1", headers=key, trust_env=False)

        server = create_server(connect)
        # Every request needs a key, which a page that has rebound its name does not have.
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(stateless_http=True, json_response=True, transport_security=any_host)
        return server.session_manager
