"""nightdesk as an MCP server. Each tool is a REST call with the caller's key, so the same limits hold."""

from collections.abc import Callable
from typing import Any, Literal

import httpx
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from nightdesk import __version__

SHOWN = ("id", "status", "outcome", "answer", "text", "claims", "crosscheck", "output", "notices")
READS = ToolAnnotations(read_only_hint=True)
Json = dict[str, Any]


def create_server(connect: Callable[[Context], httpx.AsyncClient]) -> MCPServer:
    server = MCPServer(
        "nightdesk",
        version=__version__,
        log_level="WARNING",
        instructions="Research in the owner's documents, with a quote behind every sentence.",
    )

    async def call(context: Context, method: str, path: str, **options: Any) -> Json:
        async with connect(context) as http:
            reply = await http.request(method, path, **options)
        if reply.is_error:
            raise ToolError(reply.json()["detail"])
        return dict(reply.json())

    async def run(context: Context, **request: Any) -> Json:
        ended = await call(context, "POST", "/runs", params={"wait": 900}, json=request)
        if ended["status"] == "failed":
            raise ToolError(ended["error"])
        return {name: ended[name] for name in SHOWN}

    @server.tool(annotations=READS)
    async def search(context: Context, query: str, limit: int = 5, collections: list[str] | None = None) -> Json:
        """Find the passages of the owner's documents that bear on a query."""
        return await call(context, "GET", "/search", params={"q": query, "k": limit, "collections": collections or []})

    @server.tool(annotations=READS)
    async def ask(
        context: Context, question: str, collections: list[str] | None = None, web: bool | None = None
    ) -> Json:
        """Answer one question with quotes. The outcome `not_found` means that the sources do not say."""
        return await run(context, kind="ask", input=question, collections=collections, web=web)

    @server.tool(annotations=READS)
    async def report(
        context: Context, brief: str, collections: list[str] | None = None, web: bool | None = None
    ) -> Json:
        """Research a subject, write a cited report, and check it against the owner's files. It can take a minute."""
        return await run(context, kind="report", input=brief, collections=collections, web=web)

    @server.tool(annotations=READS)
    async def search_memory(
        context: Context, query: str, area: Literal["facts", "fragments", "solutions"] = "facts"
    ) -> Json:
        """Find what nightdesk remembers about something."""
        return await call(context, "GET", "/memory", params={"q": query, "area": area})

    @server.tool()
    async def remember(context: Context, text: str) -> Json:
        """Store a fact in the memory, as the owner's word. Use it only when the user asks for that."""
        return await call(context, "POST", "/memory", json={"text": text})

    @server.tool(annotations=READS)
    async def list_skills(context: Context) -> Json:
        """List the saved skills, each with the schema of its inputs."""
        return await call(context, "GET", "/skills")

    @server.tool()
    async def run_skill(context: Context, name: str, inputs: Json | None = None) -> Json:
        """Run a saved skill. The status `waiting` means that a person must first approve an action in nightdesk."""
        return await run(context, kind="skill", name=name, input=inputs or {})

    return server
