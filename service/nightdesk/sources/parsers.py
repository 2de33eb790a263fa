"""Files are parsed in processes of their own, so that one that hangs, crashes or fills the memory fails alone."""

import contextlib
import os
import queue
import signal
import socket
import subprocess
import sys
from multiprocessing.connection import Connection

from nightdesk.errors import Unreadable
from nightdesk_memory.layout import Content

AT_ONCE = 2
LARGE = 5 * 2**20  # bytes of a file or its text; Python would keep the memory that it took, so the process goes


class _Worker:
    def __init__(self, megabytes: int) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", "nightdesk.sources.formats", str(theirs.fileno()), str(megabytes)]
            self.process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, start_new_session=True
            )
        self.pipe = Connection(ours.detach())

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)  # with any Tesseract that it has started
        self.process.wait()
        self.pipe.close()


class Parsers:
    def __init__(self, seconds: float, megabytes: int) -> None:
        self.seconds, self.megabytes = seconds, megabytes
        self._idle = queue.LifoQueue[_Worker | None]()
        self._all: set[_Worker] = set()
        for _ in range(AT_ONCE):
            self._idle.put(None)

    def read(self, data: bytes, suffix: str, title: str = "") -> Content:
        worker, result = self._idle.get(), None
        try:
            if worker is None or worker.process.poll() is not None:
                self._all.add(worker := _Worker(self.megabytes))
            result = self._ask(worker, data, suffix, title)
        finally:
            if worker and (result is None or max(len(data), len(getattr(result, "text", ""))) > LARGE):
                self._all.discard(worker)
                worker.stop()
            self._idle.put(worker)
        if isinstance(result, str):
            raise Unreadable(result)
        return result

    def close(self) -> None:
        while self._all:
            self._all.pop().stop()

    def _ask(self, worker: _Worker, data: bytes, suffix: str, title: str) -> Content | str:
        try:
            worker.pipe.send((data, suffix, title))
            if not worker.pipe.poll(self.seconds):
                raise Unreadable(f"Reading it took longer than the limit of {self.seconds:g} seconds.")
            result: Content | str = worker.pipe.recv()
        except EOFError, OSError:
            raise Unreadable(
                f"The parser crashed: the file is damaged, or needs more than {self.megabytes:,} MB of memory "
                "(NIGHTDESK_PARSE_MEMORY)."
            ) from None
        return result
