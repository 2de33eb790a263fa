"""Turns addresses into stored versions of pages."""

import asyncio
import hashlib
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urldefrag, urljoin, urlsplit

from nightdesk.errors import Unreadable
from nightdesk.sources.fetch import Fetched, Fetcher
from nightdesk.sources.formats import READERS, suffix_of
from nightdesk.sources.parsers import Parsers
from nightdesk.sources.searxng import Searxng
from nightdesk.trail import Trail
from nightdesk_memory.library import WEB, Library, Upload

AT_ONCE = 10  # pages; one site is asked once a second, and a page has 15
VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


@dataclass
class Web:
    searxng: Searxng
    fetcher: Fetcher
    library: Library
    parsers: Parsers
    collection: str = WEB
    origin: str | None = None

    async def read(self, urls: Sequence[str], trail: Trail) -> dict[str, int | Unreadable]:
        """For each address, the id of its stored version or why it could not be read."""
        places = asyncio.Semaphore(AT_ONCE)

        async def in_turn(url: str) -> int | Unreadable:
            async with places:
                return await self._read(url, trail)

        return dict(zip(urls, await asyncio.gather(*map(in_turn, urls)), strict=True))

    async def _read(self, url: str, trail: Trail) -> int | Unreadable:
        known = self.library.named(self.collection, url)
        try:
            page = await self.fetcher.get(url, trail, known.validators if known else None)
            digest = hashlib.sha256(page.body).hexdigest()
            if known and known.version_id and (page.status == 304 or digest == known.digest):
                version = known.version_id
            else:
                version = await asyncio.to_thread(self._store, page, digest)
        except Unreadable as error:
            trail.emit("unreadable", f"Could not read {url}: {error}")
            return error
        trail.emit("fetch", f"Read {page.url}")
        return version

    def _store(self, page: Fetched, digest: str) -> int:
        content = self.parsers.read(page.body, _format(page))
        content.links = _own_links(page.url, content.links)
        validators = {ask: page.headers[told] for told, ask in VALIDATORS.items() if told in page.headers}
        (document,) = self.library.store(
            self.collection, [Upload(page.url, digest, content, None, validators, self.origin)]
        )
        assert document.version_id is not None
        return document.version_id


def _format(page: Fetched) -> str:
    """The declared type, unless it is one that servers give to anything."""
    media_type = page.headers.get("content-type", "").split(";")[0].strip().lower()
    by_name = suffix_of(urlsplit(page.url).path)
    if media_type in ("", "text/plain", "application/octet-stream") and by_name in READERS:
        return by_name
    known = {"": ".html", "application/xhtml+xml": ".html", "text/markdown": ".md"}
    return known.get(media_type) or mimetypes.guess_extension(media_type) or media_type


def _own_links(url: str, links: dict[str, str]) -> dict[str, str]:
    own = {}
    for target, label in links.items():
        try:
            address = urldefrag(urljoin(url, target)).url
        except ValueError:
            continue
        if urlsplit(address)[:2] == urlsplit(url)[:2] and address != url and not urlsplit(address).query:
            own[address] = label
    return own
