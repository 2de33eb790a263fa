"""Workers on one PostgreSQL, against stand-in model servers with a fixed latency. The throughput is simulated."""

import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.postgres import Postgres
from tests.servers import Ollama

from benchmarks.serving import serving, timed
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure

LATENCY = 2.0  # seconds; a real call on two cores takes 3 to 15
TEAM = {"agents": {"a": {"role": "Clerk", "tools": []}}, "tasks": {"t": {"description": "Say {number}."}}}


def scaling_and_faults(scratch: Path) -> dict[str, dict[str, Figure]]:
    latency = [LATENCY]
    with ExitStack() as stack:
        postgres, servers = stack.enter_context(Postgres()), [stack.enter_context(Ollama()) for _ in range(4)]
        for server in servers:
            server.script = lambda prompt: time.sleep(latency[0]) or prompt.split("Say ")[1].split(".")[0]
        settings = {"database_url": postgres.new_database(), "model": "scripted", "searxng_url": ""}
        settings["ollama_url"] = ",".join(server.url for server in servers)
        service, _ = stack.enter_context(serving(scratch / "serve", **settings))
        service.call("PUT", "/teams/t", json=TEAM)
        one = _runs_a_minute(service, 24)
        others = [stack.enter_context(serving(scratch / f"worker{n}", "worker", **settings))[1] for n in range(3)]
        time.sleep(3)
        four = _runs_a_minute(service, 96)
        latency[0] = 0
        ceiling = _runs_a_minute(service, 200)
        latency[0] = 0.3
        rates = {"runs a minute, one worker": one, "runs a minute, four workers": four, "ratio": four / one}
        rates["runs a minute, four workers, no latency"] = ceiling
        return {
            "Simulated": {name: figure([rate]) for name, rate in rates.items()} | _faults(service, others[0], postgres)
        }


def _batch(count: int) -> dict:
    return {"runs": [{"kind": "team", "name": "t", "input": {"number": number}} for number in range(count)]}


def _runs_a_minute(service: Service, count: int) -> float:
    batch, seconds = timed(service, "POST", "/batches?wait=900", json=_batch(count))
    assert batch["counts"] == {"done": count}
    return 60 * count / seconds


def _faults(service: Service, worker, postgres: Postgres) -> dict[str, Figure]:
    batch = service.call("POST", "/batches", json=_batch(500))
    time.sleep(5)
    worker.kill()
    killed = time.monotonic()
    while service.call("GET", "/status")["workers"] == 4:
        time.sleep(0.2)
    takeover = time.monotonic() - killed
    left = service.call("GET", f"/batches/{batch['id']}")["counts"]["queued"]
    postgres.control("restart")
    service.call("GET", f"/batches/{batch['id']}?wait=600")
    runs = [run for run in service.listing("/runs") if run["batch"] == batch["id"]]
    endings = {
        run["id"]: Counter(event["type"] for event in service.events(run["id"]))["done"]
        for run in runs
        if run["status"] == "done"
    }
    once = [
        endings.get(run["id"]) == 1 == len(run["turns"]) and run["output"] == str(run["input"]["number"])
        for run in runs
    ]
    return {
        "seconds until a killed worker's runs are taken over": figure([takeover]),
        "runs still queued at the restart of PostgreSQL": figure([left]),
        "done exactly once, after both": figure(once),
    }
