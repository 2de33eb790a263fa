"""The Ollama servers, and whose turn it is at each. Ollama itself would queue callers without limit or order."""

import itertools
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from urllib.parse import urlsplit

Claim = Callable[[str], AbstractContextManager[bool]]
REST = 15.0  # seconds for which a server that has failed is passed over


class Pool:
    def __init__(self, limits: Mapping[str, int], claim: Claim = lambda name: nullcontext(True)) -> None:
        """`claim` keeps the limits among processes."""
        self.limits, self._claim = dict(limits), claim
        self._changed = threading.Condition()
        self._waiting: set[tuple[int, int]] = set()
        self._arrivals = itertools.count()
        self._taken: set[tuple[int, str]] = set()
        self._failed: dict[tuple[str, str], float] = {}

    def healthy(self, model: str) -> list[str]:
        """All of them if none is."""
        rested = time.monotonic() - REST
        return [url for url in self.limits if self._failed.get((url, model), rested) <= rested] or list(self.limits)

    def note_failure(self, url: str, model: str) -> None:
        self._failed[url, model] = time.monotonic()

    @contextmanager
    def take(self, urls: Sequence[str], priority: int, keep_waiting: Callable[[], None]) -> Iterator[str]:
        """A place at one of them, for the most urgent caller first. `keep_waiting` raises to give up."""
        with ExitStack() as held:
            with self._changed:
                self._waiting.add(ticket := (priority, next(self._arrivals)))
                try:
                    while min(self._waiting) != ticket or not (place := self._free_place(urls, held)):
                        keep_waiting()
                        self._changed.wait(0.05)
                finally:
                    self._waiting.remove(ticket)
                    self._changed.notify_all()
                self._taken.add(place)
            try:
                yield place[1]
            finally:
                held.close()
                with self._changed:
                    self._taken.remove(place)
                    self._changed.notify_all()

    def _free_place(self, urls: Sequence[str], held: ExitStack) -> tuple[int, str] | None:
        """Every server's first place goes before any second."""
        places = sorted(
            ((number, url) for url in urls for number in range(self.limits[url])), key=lambda place: place[0]
        )
        for number, url in (place for place in places if place not in self._taken):
            machine = socket.gethostname() if urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1") else ""
            with ExitStack() as attempt:
                if attempt.enter_context(self._claim(f"{machine} {url} {number}")):
                    held.enter_context(attempt.pop_all())
                    return number, url
        return None
