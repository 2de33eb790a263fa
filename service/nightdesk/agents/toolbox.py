"""The tools of the MCP servers in the home folder's mcp.json."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from nightdesk.errors import Cancelled, OutOfBudget, SetupError, Unreadable, described
from nightdesk.sources.reach import Reach
from nightdesk.trail import Trail

LISTING_SECONDS, CALL_SECONDS = 20, 120


class Server(BaseModel):
    url: str | None = None
    headers: dict[str, str] = {}
    command: str = ""
    args: list[str] = []
    env: dict[str, str] | None = None


class Servers(BaseModel):
    servers: dict[str, Server] = Field(alias="mcpServers")


class OutsideTool(BaseModel):
    server: str
    name: str
    description: str
    inputs: dict[str, Any] = Field(description="A JSON schema.")


class Toolbox:
    def __init__(self, file: Path, reach: Reach) -> None:
        self.file, self.reach = file, reach
        self._listed: dict[str, list[OutsideTool]] = {}  # by a server's name and settings
        self._lock = threading.Lock()

    def tools(self, trail: Trail) -> list[OutsideTool]:
        """A server that does not answer is left out with a notice, and asked again next time."""
        found = []
        for name, server in self._servers().items():
            with self._lock:
                if (key := f"{name} {server}") not in self._listed:
                    try:
                        self._listed[key] = self._wait(self._list(name, server, trail), name, LISTING_SECONDS, trail)
                    except Unreadable as error:
                        trail.notice(str(error))
            found += self._listed.get(key, [])
        return found

    def call(self, tool: OutsideTool, arguments: dict[str, Any], trail: Trail) -> str:
        async def calling() -> str:
            async with self._client(self._servers()[tool.server], trail) as client:
                result = await client.call_tool(tool.name, arguments)
            text = "\n".join(part.text for part in result.content if part.type == "text")
            if result.is_error:
                raise Unreadable(text[:300])
            return text or json.dumps(result.structured_content)

        return str(self._wait(calling(), tool.server, CALL_SECONDS, trail))

    def _servers(self) -> dict[str, Server]:
        try:
            return Servers.model_validate_json(self.file.read_text("utf-8-sig")).servers if self.file.exists() else {}
        except ValidationError as error:
            raise SetupError(f"mcp.json cannot be read: {described(error.errors()[0])}.") from None

    async def _list(self, name: str, server: Server, trail: Trail) -> list[OutsideTool]:
        async with self._client(server, trail) as client:
            listed = (await client.list_tools()).tools
        return [
            OutsideTool(server=name, name=t.name, description=t.description or "", inputs=t.input_schema)
            for t in listed
        ]

    @staticmethod
    def _wait(work: Any, name: str, seconds: float, trail: Trail) -> Any:
        try:
            return trail.wait_for(asyncio.wait_for(work, seconds))
        except Cancelled, OutOfBudget:
            raise
        except Exception as error:  # noqa: BLE001  (its transports' errors come in groups, and may hold secrets)
            cause = str(error) if isinstance(error, Unreadable) else type(error).__name__
            raise Unreadable(f"The MCP server {name} failed: {cause}.") from None

    @asynccontextmanager
    async def _client(self, server: Server, trail: Trail) -> AsyncIterator[Any]:
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.streamable_http import streamable_http_client

        async with AsyncExitStack() as stack:
            transport: Any = StdioServerParameters(command=server.command, args=server.args, env=server.env)
            if server.url:
                await self.reach.permit_fetch(url := httpx.URL(server.url), replace(trail, private=False))
                trail.audit("fetch", url.netloc.decode(), "")
                http = httpx2.AsyncClient(headers=server.headers, trust_env=False, timeout=CALL_SECONDS)
                transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
            yield await stack.enter_async_context(Client(transport))
