"""How well and how fast files get into the library."""

import json
import re
import time
from collections import Counter
from pathlib import Path

from benchmarks.serving import timed
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure


def _extracted(service: Service, folder: Path) -> tuple[list[tuple[dict, str]], float]:
    rows = [json.loads(line) for line in (folder / "expected.jsonl").read_text().split("\n") if line]
    files = [("files", (row["file"], (folder / row["file"]).read_bytes())) for row in rows]
    stored, seconds = timed(service, "POST", f"/collections/_{folder.name}/documents", files=files)
    texts = ["" if d["error"] else service.fetch("GET", f"/documents/{d['id']}/text").text for d in stored["items"]]
    service.call("POST", f"/collections/_{folder.name}/documents", params={"wait": 900}, json=[])
    return list(zip(rows, texts, strict=True)), seconds


def office(service: Service, folder: Path) -> dict[str, Figure]:
    found, seconds = _extracted(service, folder)
    whole = [all(words in " ".join(text.split()) for words in row["must_contain"]) for row, text in found]
    return {"files with every expected string": figure(whole), "seconds until searchable": figure([seconds])}


def web_pages(service: Service, folder: Path) -> dict[str, Figure]:
    found, seconds = _extracted(service, folder)
    counts = [[Counter(re.findall(r"\w+", one.lower())) for one in (text, row["text"])] for row, text in found]
    scores = [2 * (ours & theirs).total() / (ours.total() + theirs.total()) for ours, theirs in counts]
    return {"word F1 of the main text": figure(scores), "seconds until searchable": figure([seconds])}


def folder(service: Service, path: Path) -> dict[str, Figure]:
    started, wait = time.perf_counter(), {"wait": 900}
    follow, searchable = timed(
        service, "POST", "/collections/_manual/follows", params=wait, json={"location": str(path)}
    )
    service.call("POST", "/collections/_manual/documents", params=wait, json=[])
    indexed = time.perf_counter() - started
    again = [timed(service, "POST", f"/follows/{follow['id']}/sync", params=wait)[1] for _ in range(5)]
    service.call("DELETE", f"/follows/{follow['id']}")
    return {
        "seconds until searchable": figure([searchable]),
        "seconds until fully indexed": figure([indexed]),
        "seconds to re-sync unchanged": figure(again),
    }
