"""Searching the web through SearXNG."""

import asyncio
import re
import time
from dataclasses import dataclass

import httpx
from pydantic import BaseModel, ValidationError

from nightdesk.errors import SearchUnavailable
from nightdesk.network import async_client
from nightdesk.sources.reach import Reach
from nightdesk.trail import Trail

LONGEST_QUERY = 300
TIMEOUT = 12.0
PAUSE_AFTER_OUTAGE = 1.0


class Result(BaseModel):
    url: str = ""


class Reply(BaseModel):
    results: list[Result]
    unresponsive_engines: list[list[str]] = []


def plain_query(text: str) -> str:
    """SearXNG reads a word that starts with ! : or < as a command, and !!g would redirect to Google."""
    query = " ".join(re.sub(r"(?<!\S)[!:<]+", "", text[: 4 * LONGEST_QUERY]).split())
    return query if len(query) <= LONGEST_QUERY else query[:LONGEST_QUERY].rsplit(" ", 1)[0]


@dataclass
class Searxng:
    url: str | None
    reach: Reach
    _quiet_until: float = 0

    async def search(self, text: str, trail: Trail) -> list[str]:
        """Addresses, best first. An empty list means that the engines answered and found nothing."""
        if not self.url:
            raise SearchUnavailable("Web search is off. Set NIGHTDESK_SEARXNG_URL to turn it on.")
        self.reach.permit_search(trail)
        if not (query := plain_query(text)):
            return []
        await asyncio.sleep(max(0, self._quiet_until - time.monotonic()))
        trail.emit("search", f"Searching the web for: {query}")
        with trail.calling("search", "SearXNG", query) as call:
            reply = await self._request(query)
            call.output = "\n".join(result.url for result in reply.results[:20])
        failed = ", ".join(": ".join(engine)[:80] for engine in reply.unresponsive_engines[:5])
        if failed and not reply.results:
            self._quiet_until = time.monotonic() + PAUSE_AFTER_OUTAGE
            raise SearchUnavailable(
                f"Search is degraded: SearXNG's engines did not answer ({failed}). Try again later."
            )
        return list(dict.fromkeys(result.url for result in reply.results if result.url))

    async def _request(self, query: str) -> Reply:
        try:
            async with asyncio.timeout(TIMEOUT), async_client(timeout=None) as client:
                response = await client.get(
                    f"{self.url}/search", params={"q": query, "format": "json", "language": "all"}
                )
        except TimeoutError:
            raise SearchUnavailable(f"SearXNG did not answer within {TIMEOUT:g} seconds.") from None
        except httpx.HTTPError as error:
            raise SearchUnavailable(f"SearXNG cannot be reached ({error}). Check NIGHTDESK_SEARXNG_URL.") from None
        if response.status_code not in (200, 403):
            raise SearchUnavailable(f"SearXNG answered with status {response.status_code}.")
        try:
            return Reply.model_validate_json(response.content)
        except ValidationError:
            raise SearchUnavailable(
                "SearXNG would not answer in JSON. Add json to search.formats in its settings.yml and restart it."
            ) from None
