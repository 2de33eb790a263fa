"""Holds a sandboxed shell to its limits. The kernel's are for one process, so totals are watched here."""

import contextlib
import os
import select
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from nightdesk_skills.sandbox import LONGEST_OUTPUT, Execution
from nightdesk_skills.sandbox.files import snapshot

SECONDS = 60.0
PROCESSES = 64
MEMORY = 1024 * 2**20
DISK = 1024 * 2**20
FLOOD = 16 * 2**20  # bytes of output


def limited(command: str) -> list[str]:
    kernel = f"ulimit -d {MEMORY // 1024} -f {DISK // 1024} -u {4 * PROCESSES} -c 0 -n 512"
    return ["/bin/bash", "-c", f'{kernel} && exec nice -n 10 /bin/bash -c "$0"', command]


def environment(python: Path, packages: str) -> dict[str, str]:
    return {
        "PATH": f"{python / 'bin'}:{packages}/bin:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": packages,
        "LD_LIBRARY_PATH": str(python / "lib"),
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        "OPENBLAS_NUM_THREADS": "1",
    }


def supervise(process: subprocess.Popen[bytes], keeper: int, workspace: Path, check: Callable[[], None]) -> Execution:
    """All descendants of `keeper` count, and are killed at the end. `check` raises to give up."""
    assert process.stdout is not None
    started, output, size, breach = time.monotonic(), b"", 0, None
    room, next_look = max(DISK, _size(workspace)), 0.0  # a full workspace must still let files be deleted
    try:
        while not breach:
            check()
            if select.select([process.stdout], [], [], 0.05)[0]:
                if not (chunk := os.read(process.stdout.fileno(), 2**16)):
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(0.05)
                        break
                output, size = (output + chunk)[:LONGEST_OUTPUT], size + len(chunk)
            elif process.poll() is not None:
                break
            if size > FLOOD:
                breach = f"more than {FLOOD // 2**20} MB of output"
            elif time.monotonic() >= next_look:
                breach, next_look = _breach(keeper, workspace, room, time.monotonic() - started), time.monotonic() + 0.1
    finally:
        while descendants := _descendants(keeper):
            for descendant in descendants:
                with contextlib.suppress(psutil.Error):
                    descendant.kill()
        process.kill()
        process.communicate()
    error = (
        f"It was stopped for {breach}."
        if breach
        else f"It ended with status {process.returncode}."
        if process.returncode
        else None
    )
    return Execution(output=output.decode(errors="replace"), error=error)


def _breach(keeper: int, workspace: Path, room: int, seconds: float) -> str | None:
    descendants, memory = _descendants(keeper), 0
    for descendant in descendants:
        with contextlib.suppress(psutil.Error):
            memory += descendant.memory_info().rss
    for is_over, limit in [
        (seconds > SECONDS, f"taking more than {SECONDS:g} seconds"),
        (len(descendants) > PROCESSES, f"starting more than {PROCESSES} processes"),
        (memory > MEMORY, f"using more than {MEMORY // 2**20} MB of memory"),
        (_size(workspace) > room, f"filling more than {DISK // 2**20} MB of disk"),
    ]:
        if is_over:
            return limit
    return None


def _descendants(keeper: int) -> list[psutil.Process]:
    alive = []
    with contextlib.suppress(psutil.Error):
        for descendant in psutil.Process(keeper).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                alive += [descendant] * (descendant.status() != psutil.STATUS_ZOMBIE)
    return alive


def _size(workspace: Path) -> int:
    return sum(size for size, _ in snapshot(workspace).values())
