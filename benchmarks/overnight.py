"""A schedule over three nights, and batches that are long or keep being killed."""

import itertools
import random
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

from benchmarks.local_web import LocalWeb
from benchmarks.reports import set_the_scene
from benchmarks.scenario import Scenario
from benchmarks.serving import serving, timed, timed_run
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure


def nights(service: Service, web: LocalWeb, scenario: Scenario, collection: str) -> dict[str, Figure]:
    plan = {"name": collection, "cron": "@yearly", "run": set_the_scene(service, web, scenario, collection)}
    path = f"/schedules/{service.call('POST', '/schedules', json=plan)['id']}/run?wait=900"
    first = timed(service, "POST", path)[1]
    web.load(scenario.nights[1])
    changed, second = timed(service, "POST", path)
    print(*((change["kind"], change["before"], change["after"]) for change in changed["changes"]), sep="\n")
    quiet, third = timed(service, "POST", path)
    single = {"seconds, first night": first, "seconds, with changes": second, "seconds, quiet night": third}
    single |= {"model calls, quiet night": quiet["usage"]["model_calls"], "changes, quiet night": len(quiet["changes"])}
    marks = scenario.mark_changes(changed["changes"]) | {name: [value] for name, value in single.items()}
    return {name: figure(values) for name, values in marks.items() if values}


def by_the_clock(home: Path) -> dict[str, Figure]:
    """A saved skill every minute for three slots, with a kill after the first."""
    files = {"SKILL.md": "---\nname: one\ndescription: One.\n---\n", "scripts/run.py": "def run():\n    return 1\n"}
    plan = {"name": "minutely", "cron": "* * * * *", "run": {"kind": "skill", "name": "one"}}
    with serving(home, model="none") as (service, process):
        service.call("PUT", "/skills/one", json={"files": files})
        made = service.call("POST", "/schedules", json=plan)
        slots = list(map(datetime.fromisoformat, made["next_runs"][:3]))
        time.sleep(slots[0].timestamp() + 5 - time.time())
        process.kill()
    with serving(home, model="none") as (service, _):
        time.sleep(slots[-1].timestamp() + 5 - time.time())
        runs = service.call("GET", f"/schedules/{made['id']}/runs")["items"]
    fired = [(datetime.fromisoformat(r["slot"]), datetime.fromisoformat(r["created"])) for r in runs if r["output"]]
    return {
        "slots with exactly one run": figure([[slot for slot, _ in fired].count(slot) == 1 for slot in slots]),
        "seconds late": figure([(created - slot).total_seconds() for slot, created in fired]),
    }


def under_kills(home: Path, rows: list[dict]) -> dict[str, Figure]:
    chance, batch, left = random.Random(1), None, []
    for _ in range(20):
        with serving(home, model="none") as (service, process):
            batch = batch or _start(service, rows, 200, memory=False)
            time.sleep(chance.uniform(0, 1.2))
            left.append(service.call("GET", f"/batches/{batch}")["status"] == "running")
            process.kill()
    with serving(home, model="none") as (service, _):
        runs = service.call("GET", f"/batches/{batch}?wait=900")["runs"]
    with closing(sqlite3.connect(home / "nightdesk.db")) as database:
        query = "SELECT type FROM events WHERE run = ? AND type IN ('done', 'failed', 'cancelled')"
        once = [database.execute(query, [run]).fetchall() == [("done",)] for run in runs]
    return {"runs done exactly once": figure(once), "kills that hit the batch": figure([float(sum(left))])}


def endurance(home: Path, rows: list[dict]) -> dict[str, Figure]:
    """Most of its questions are repeats, so this tries the running of runs more than the readers."""
    with serving(home, model="none") as (service, process):
        started, batch, held, asked = time.perf_counter(), _start(service, rows, 2000, memory=True), {}, []
        while (state := service.call("GET", f"/batches/{batch}?wait=2"))["status"] == "running":
            if state["counts"].get("done", 0) >= 200:
                held.setdefault("MB after 200 runs", process.memory_info().rss / 2**20)
                asked.append(timed_run(service, input=rows[len(asked) % len(rows)]["question"], web=False)[1])
        held |= {"MB at the end": process.memory_info().rss / 2**20, "seconds": time.perf_counter() - started}
    return {name: figure([value]) for name, value in held.items()} | {"seconds for a repeat meanwhile": figure(asked)}


def _start(service: Service, rows: list[dict], size: int, memory: bool) -> str:
    documents = [{"name": str(number), "text": row["text"]} for number, row in enumerate(rows)]
    service.call("POST", "/collections/facts/documents?wait=60", json=documents)
    asked = itertools.islice(itertools.cycle(rows), size)
    runs = [{"input": row["question"], "web": False, "memory": memory} for row in asked]
    return service.call("POST", "/batches", json={"runs": runs})["id"]
