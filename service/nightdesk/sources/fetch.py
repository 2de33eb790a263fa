"""Fetches one address politely, within limits of size and time."""

import asyncio
import threading
import time
import zlib
from dataclasses import dataclass, replace

import httpx
from protego import Protego

from nightdesk import __version__
from nightdesk.errors import Gone, Unreadable
from nightdesk.network import async_client, pinned
from nightdesk.sources.reach import Destination, Reach
from nightdesk.trail import Trail

AGENT = "nightdesk"
LARGEST_REPLY = 20 * 2**20
MOST_REDIRECTS = 5
TIMEOUT = 15.0  # for one page, with its robots.txt, its turn and its redirects
INTERVAL = 1.0  # between requests to one origin
ROBOTS_LIFETIME = 3600.0
MOST_ORIGINS = 2000


@dataclass(frozen=True)
class Fetched:
    url: str
    status: int
    headers: httpx.Headers
    body: bytes = b""


@dataclass
class _Origin:
    since: float
    robots: Protego | None = None
    next_turn: float = 0


class Fetcher:
    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self._origins: dict[str, _Origin] = {}
        self._robots_requests: dict[tuple[object, str], asyncio.Task[Protego]] = {}
        self._lock = threading.Lock()

    async def get(self, url: str, trail: Trail, headers: dict[str, str] | None = None) -> Fetched:
        """A reply with status 200 or 304. The headers do not follow a redirect to another origin."""
        try:
            async with asyncio.timeout(TIMEOUT):
                reply = await self._follow(httpx.URL(url), trail, headers or {}, is_page=True)
        except TimeoutError:
            raise Unreadable(f"no complete reply within {TIMEOUT:g} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error, UnicodeError) as error:
            raise Unreadable(str(error) or "the connection failed") from None
        if reply.status not in (200, 304):
            raise (Gone if reply.status in (404, 410) else Unreadable)(
                f"the server answered with status {reply.status}"
            )
        return reply

    async def _follow(self, url: httpx.URL, trail: Trail, headers: dict[str, str], is_page: bool) -> Fetched:
        for _ in range(MOST_REDIRECTS + 1):
            destination = await self.reach.permit_fetch(url, trail)
            if is_page:
                await self._be_polite(url, destination, trail)
            with trail.calling("fetch", url.netloc.decode(), str(url)) as call:
                reply = await _request(url, destination, headers)
                call.output = f"Status {reply.status}, {len(reply.body):,} bytes"
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            url, before = url.join(reply.headers["location"]), url
            headers = headers if (url.scheme, url.netloc) == (before.scheme, before.netloc) else {}
        raise Unreadable("too many redirects")

    async def _be_polite(self, url: httpx.URL, destination: Destination, trail: Trail) -> None:
        robots_url = url.join("/robots.txt")
        origin = self._origin(str(robots_url))
        if origin.robots is None:
            key = (asyncio.get_running_loop(), str(robots_url))  # pages fetched together share one request
            if key not in self._robots_requests:
                self._robots_requests[key] = asyncio.create_task(self._read_robots(robots_url, trail))
                self._robots_requests[key].add_done_callback(lambda _: self._robots_requests.pop(key))
            origin.robots = await asyncio.shield(self._robots_requests[key])
        if not origin.robots.can_fetch(str(url), AGENT):
            raise Unreadable("the site's robots.txt forbids it")
        if not destination.is_listed:
            with self._lock:
                wait = max(0, origin.next_turn - time.monotonic())
                if wait >= TIMEOUT:
                    raise Unreadable("the site asks for a longer pause between requests than a run can wait")
                origin.next_turn = time.monotonic() + wait + max(INTERVAL, origin.robots.crawl_delay(AGENT) or 0)
            await asyncio.sleep(wait)

    async def _read_robots(self, url: httpx.URL, trail: Trail) -> Protego:
        reply = await self._follow(url, trail, {}, is_page=False)
        if reply.status >= 500:
            raise Unreadable(f"the server answered with status {reply.status}")
        return Protego.parse(reply.body[: 2**19].decode(errors="replace"))

    def _origin(self, name: str) -> _Origin:
        with self._lock:
            origin = self._origins.pop(name, None) or _Origin(time.monotonic())
            if time.monotonic() - origin.since > ROBOTS_LIFETIME:
                origin = _Origin(time.monotonic(), next_turn=origin.next_turn)
            self._origins[name] = origin
            if len(self._origins) > MOST_ORIGINS:
                del self._origins[next(iter(self._origins))]
            return origin


async def _request(url: httpx.URL, destination: Destination, headers: dict[str, str]) -> Fetched:
    headers = headers | {"User-Agent": f"{AGENT}/{__version__}", "Accept-Encoding": "gzip"}
    async with async_client(timeout=httpx.Timeout(None, connect=5)) as client:
        for address in destination.addresses[:3]:
            try:
                async with client.stream("GET", **pinned(url, address, headers)) as response:
                    reply = Fetched(str(url.copy_with(fragment=None)), response.status_code, response.headers)
                    return replace(reply, body=await _body(response)) if reply.status == 200 else reply
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = str(error) or "no answer"
    raise Unreadable(f"cannot connect ({failure})")


async def _body(response: httpx.Response) -> bytes:
    """httpx would inflate without a limit, so this does it."""
    encoding = response.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise Unreadable("the reply is in an encoding that was not asked for")
    inflater, body, received = zlib.decompressobj(zlib.MAX_WBITS | 32), bytearray(), 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body += chunk if encoding == "identity" else inflater.decompress(chunk, LARGEST_REPLY + 1 - len(body))
        if max(received, len(body)) > LARGEST_REPLY:
            raise Unreadable(f"the reply is larger than {LARGEST_REPLY // 2**20} MB")
    return bytes(body)
