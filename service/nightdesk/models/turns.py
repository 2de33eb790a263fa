"""One model call at a time, the most urgent first. Ollama itself would queue callers without limit or order."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: set[tuple[int, int]] = set()
        self._arrivals = itertools.count()
        self._busy = False

    @contextmanager
    def take(self, priority: int, keep_waiting: Callable[[], None]) -> Iterator[None]:
        """`keep_waiting` is called ten times a second, and raises to give up."""
        with self._changed:
            ticket = (priority, next(self._arrivals))
            self._waiting.add(ticket)
            try:
                while self._busy or min(self._waiting) != ticket:
                    keep_waiting()
                    self._changed.wait(0.1)
            finally:
                self._waiting.remove(ticket)
            self._busy = True
        try:
            yield
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
