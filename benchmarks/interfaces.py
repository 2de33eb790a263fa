"""Pages, list calls and commands, with many runs stored."""

import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.serving import serving, timed_run
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure
from nightdesk.cli.upload import upload

EXAMPLES = Path(__file__).parents[1] / "examples"
QUESTION = "When was Harbour Lane Cycles founded?"
BOTH = ["runs", "schedules", "memory", "skills", "teams", "prompts", "keys", "audit"]
LISTS = [*BOTH, "collections", "batches", "approvals", "digest", "status"]
PAGES = [*BOTH, "", "morning", "library", "health", "metrics"]


def timings(home: Path, stored: int) -> dict[str, Figure]:
    """A tenth of the runs are reports, and a tenth are a schedule's, one a night."""
    with serving(home, model="none", searxng_url="") as (service, _):
        upload(service, [EXAMPLES], "default")
        report = timed_run(service, kind="report", input="Report on Harbour Lane Cycles")[0]
        schedule = service.call(
            "POST", "/schedules", json={"name": "n", "cron": "@yearly", "run": {"input": QUESTION}}
        )["id"]
        originals = [
            service.call("POST", f"/schedules/{schedule}/run?wait=60"),
            report,
            *[timed_run(service, input=QUESTION)[0]] * 8,
        ]
        time.sleep(1.5)  # for the scheduled run to be settled
    _multiply(home, [run["id"] for run in originals], stored)
    with serving(home, model="none", searxng_url="") as (service, _):
        pages = [*PAGES, f"runs/{report['id']}", f"runs/{report['id']}/transcript", f"schedules/{schedule}"]
        lists = {
            name: milliseconds(lambda name=name: service.fetch("GET", f"/{name}"))
            for name in [*LISTS, f"schedules/{schedule}/runs"]
        }
        shown = {name: milliseconds(lambda name=name: service.fetch("GET", f"{service.url}/{name}")) for name in pages}
        print(lists, shown, sep="\n")
        chat = {"model": "nightdesk", "messages": [{"role": "user", "content": QUESTION}]}
        single = {
            "ms, slowest list call": max(lists.values()),
            "ms, slowest page": max(shown.values()),
            "ms to the first progress event": _first_event(service),
            "ms, remembered answer, REST": milliseconds(lambda: timed_run(service, input=QUESTION)),
            "ms, remembered answer, OpenAI protocol": milliseconds(
                lambda: service.call("POST", "/chat/completions", json=chat)
            ),
            "ms, remembered answer, command line": milliseconds(lambda: command(home, "ask", QUESTION)),
            "ms, `nightdesk --help`": milliseconds(lambda: command(home, "--help")),
            "ms, `nightdesk backup`": milliseconds(lambda: command(home, "backup", str(home / "saved")), 1),
        }
    return {name: figure([value]) for name, value in single.items()}


def _multiply(home: Path, originals: list[str], count: int) -> None:
    columns = "key, status, leg, step, created, schedule, request, state"
    copy = f"INSERT INTO runs (id, settled, {columns}) SELECT ?, datetime(settled, ?), {columns} FROM runs WHERE id = ?"
    with closing(sqlite3.connect(home / "nightdesk.db")) as database, database:
        database.executemany(
            copy, ((f"{n:016x}", f"-{(count - n) // 10} days", originals[n % 10]) for n in range(count))
        )


def _first_event(service: Service) -> float:
    """From sending a question until a worker says that it has begun."""
    waits = []
    for _ in range(7):
        started, run = time.perf_counter(), service.call("POST", "/runs", json={"input": QUESTION, "memory": False})
        waits += [time.perf_counter() - started for event in service.events(run["id"]) if event["type"] == "running"]
    return 1000 * median(waits)


def command(home: Path, *arguments: str) -> None:
    own = os.environ | {"NIGHTDESK_HOME": str(home)}
    subprocess.run([Path(sys.executable).with_name("nightdesk"), *arguments], env=own, check=True, capture_output=True)


def milliseconds(work: Callable[[], object], times: int = 7) -> float:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return 1000 * median(taken)
