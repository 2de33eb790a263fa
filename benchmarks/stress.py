"""Many clients at once, readers who never read, a full queue and oversized requests, all on loopback."""

import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
from tests.servers import Ollama

from benchmarks.interfaces import EXAMPLES, QUESTION
from benchmarks.serving import serving
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure
from nightdesk.cli.upload import upload
from nightdesk.runs.ledger import MOST_QUEUED

CLIENTS, ROUNDS, IDLE_STREAMS = 100, 5, 500
MEMORY_CAP = 4 * 2**30
JSON = {"Content-Type": "application/json"}
BAD = [
    ("/runs", b"[" * 4_000_000),
    ("/runs", b'{"kind": "skill", "name": "watch", "input": {"target": ' + b"[" * 900 + b"]" * 900 + b"}}"),
    ("/runs", b'{"input": "' + b"x" * 7_000_000 + b'"}'),
    ("/runs", b" " * 9_000_000),
    ("/batches", b"[" * 30_000_000),
    ("/batches", b"input\n" + b"why\n" * 7_000_000),
    ("/collections/a/documents", b"[" * 30_000_000),
    ("/collections/a/documents", b"[" + b"{}," * 10_000_000 + b"{}]"),
    ("/collections/a/documents", b" " * 300_000_000),
    ("/memory/import", b'{"kind": ' + b"[" * 30_000_000),
    ("/memory/import", b'{"text": "a"}\n' * 10_000_000),
    ("/chat/completions", b'{"model": "nightdesk", "messages": [' + b"{}," * 2_000_000 + b"{}]}"),
    ("/check", b'{"claim": "a", "sources": [' + b"1," * 3_000_000 + b"1]}"),
]


def under_load(home: Path) -> dict[str, Figure]:
    with (
        Ollama() as ollama,
        serving(home, model="scripted", ollama_url=ollama.url, searxng_url="") as (service, process),
    ):
        upload(service, [EXAMPLES], "default")
        process.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        marks = _crowd(service) | _refusals(service)
        ollama.script = ollama.hang
        marks |= _full_queue(service)
        peak = next(line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if "VmHWM" in line)
        marks["peak MB"] = [int(peak.split()[1]) / 1024]
    return {name: figure(values) for name, values in marks.items()}


def _crowd(service: Service) -> dict[str, list]:
    def client(number: int) -> list[bool]:
        fine = []
        with httpx.Client(
            base_url=service.http.base_url, headers=service.http.headers, timeout=600, trust_env=False
        ) as http:
            for turn in range(ROUNDS):
                run = http.post("/runs?wait=600", json={"input": QUESTION, "memory": turn > 0})
                document = [{"name": f"{number}-{turn}", "text": f"Locker {number} is blue."}]
                others = [
                    http.get("/runs"),
                    http.get("/search?q=frame"),
                    http.post("/collections/_more/documents", json=document),
                ]
                fine += [run.json().get("answer") == "2014", *(reply.is_success for reply in others)]
        return fine

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        fine = [mark for marks in pool.map(client, range(CLIENTS)) for mark in marks]
    return {"requests of 100 clients answered rightly": fine, "seconds for them": [time.perf_counter() - started]}


def _refusals(service: Service) -> dict[str, list]:
    replies = [service.http.post(path, content=body, headers=JSON) for path, body in BAD]
    print(
        *((reply.url.path, reply.status_code, reply.elapsed.total_seconds(), reply.text[:150]) for reply in replies),
        sep="\n",
    )
    slowest = max(reply.elapsed.total_seconds() for reply in replies)
    return {
        "oversized or nested requests refused with a 4xx": [r.is_client_error for r in replies],
        "seconds, slowest refusal": [slowest],
    }


def _full_queue(service: Service) -> dict[str, list]:
    request = {"input": "Why should brake fluid be changed?", "memory": False}
    replies = [service.http.post("/runs", json=request) for _ in range(MOST_QUEUED + 20)]
    taken, address = [reply.json()["id"] for reply in replies if reply.is_success], service.http.base_url
    with ExitStack() as streams:
        for run in taken[-IDLE_STREAMS:]:
            reader = streams.enter_context(socket.create_connection((address.host, address.port)))
            key = service.http.headers["Authorization"]
            reader.sendall(f"GET /v1/runs/{run}/events HTTP/1.1\r\nHost: x\r\nAuthorization: {key}\r\n\r\n".encode())
        time.sleep(3)
        listing = service.fetch("GET", "/runs").elapsed.total_seconds()
    stored = {run["id"] for run in service.listing("/runs")}
    return {
        "past a full queue: 429": [reply.status_code == 429 for reply in replies[-10:]],
        "ms for that refusal": [1000 * replies[-1].elapsed.total_seconds()],
        "accepted runs that are on record": [run in stored for run in taken],
        "ms for a list, beside 500 unread event streams": [1000 * listing],
    }
