"""The CLI is a REST client: of the running service if there is one, else of one that it hosts for the moment."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from filelock import Timeout

from nightdesk.cli.hosting import home_lock, hosting
from nightdesk.cli.terminal import progress
from nightdesk.errors import InvalidInput, NightdeskError
from nightdesk.network import client
from nightdesk.settings import Settings, load_settings

Json = dict[str, Any]


class Service:
    def __init__(self, url: str, key: str) -> None:
        self.url, headers = url, {"Authorization": f"Bearer {key or 'unknown'}"}
        self.http = client(base_url=f"{url}/v1", headers=headers, timeout=httpx.Timeout(None, connect=5))

    def call(self, method: str, path: str, **options: Any) -> Any:
        response = self.fetch(method, path, **options)
        return response.json() if response.content else None

    def fetch(self, method: str, path: str, **options: Any) -> httpx.Response:
        with _while_it_answers():
            response = self.http.request(method, path, **options)
        if response.status_code == 401:
            raise NightdeskError("The service does not take this key. Give a valid one in NIGHTDESK_KEY.")
        if not response.is_success:
            is_ours = response.headers.get("content-type") == "application/problem+json"
            detail = response.json()["detail"] if is_ours else f"{self.url} answered with {response.status_code}."
            raise (InvalidInput if response.status_code in (400, 404, 413, 422) else NightdeskError)(detail)
        return response

    def sign_in_link(self) -> str:
        return f"{self.url}{self.call('POST', '/me/link')['path']}"

    def listing(self, path: str, **filters: str) -> Iterator[Json]:
        page = {"items": [], "next": ""}
        while page["next"] is not None:
            page = self.call("GET", path, params={"cursor": page["next"], "limit": 1000} | filters)
            yield from page["items"]

    def events(self, run: str) -> Iterator[Json]:
        with _while_it_answers(), self.http.stream("GET", f"/runs/{run}/events") as response:
            yield from (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


@contextmanager
def _while_it_answers() -> Iterator[None]:
    try:
        yield
    except httpx.TransportError as error:
        raise NightdeskError(f"The service does not answer ({error}). Its runs resume at its next start.") from None


@contextmanager
def connect(settings: Settings | None = None, may_host: bool = True, lets_others_in: bool = False) -> Iterator[Service]:
    settings = settings or load_settings()
    if settings.url:
        yield Service(settings.url, settings.key or settings.current_admin_key())
        return
    lock, is_told = home_lock(settings), False
    while True:
        try:
            owned = lock.acquire(blocking=False)
            break
        except Timeout:
            if settings.address_file.exists() and (url := settings.address_file.read_text()):
                yield Service(url, settings.key or settings.current_admin_key())
                return
        if not is_told:
            progress.print(f"Waiting for another nightdesk process that is using {settings.home}")
            is_told = True
        time.sleep(0.1)
    with owned:
        if not may_host:
            raise NightdeskError("The service is not running. Start it with `nightdesk serve`.")
        with hosting(settings, keeps_time=False) as url:
            if lets_others_in:  # it lasts too long for them to wait
                settings.address_file.write_text(url)
            yield Service(url, settings.key or settings.current_admin_key())
