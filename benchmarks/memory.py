"""Repeats, rewordings and near misses, and whether a changed source can leave a stale answer."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.local_web import LocalWeb
from benchmarks.reports import set_the_scene
from benchmarks.scenario import Scenario
from benchmarks.serving import serving, timed, timed_run
from nightdesk.cli.client import Service
from nightdesk.cli.scoring import Figure, figure

UNRELATED = 10_000


def questions(home: Path, rows: list[dict]) -> Iterator[tuple[str, dict[str, Figure]]]:
    with serving(home) as (service, _):
        documents = [{"name": str(number), "text": row["text"]} for number, row in enumerate(rows)]
        stored = service.call("POST", "/collections/facts/documents?wait=60", json=documents)["items"]
        first = [_ask(service, row["question"])[0] for row in rows]
    known = [(row, run) for row, run in zip(rows, first, strict=True) if run["claims"]]
    with serving(home) as (service, _):
        _ask(service, "Is the service warm?")
        again = [_ask(service, row["question"]) for row, _ in known]
        reworded = [_ask(service, question) for row, _ in known for question in row["rewordings"]]
        near = [_ask(service, question)[0] for row, _ in known for question in row["near_misses"]]
        yield (
            "Questions (tuned on)",
            {
                "repeats reused after a restart": figure(
                    [bool(run["reused"]) and not run["usage"]["model_calls"] for run, _ in again]
                ),
                "ms for a repeat": figure([1000 * seconds for _, seconds in again]),
                "rewordings reused": figure([bool(run["reused"]) for run, _ in reworded]),
                "ms for a reused rewording": figure([1000 * seconds for run, seconds in reworded if run["reused"]]),
                "near misses given a remembered answer": figure([bool(run["reused"]) for run in near]),
            },
        )
        yield f"With {UNRELATED:,} unrelated memories", _crowded(service, rows, first)
        yield "After a source changes", _stale(service, rows, stored, first)


def report(service: Service, web: LocalWeb, scenario: Scenario) -> dict[str, Figure]:
    request = set_the_scene(service, web, scenario, "_again")
    first = timed_run(service, **request)[1]
    run, again = timed_run(service, **request)
    return {
        "seconds at first": figure([first]),
        "seconds again": figure([again]),
        "model calls again": figure([run["usage"]["model_calls"]]),
    }


def _ask(service: Service, question: str, **more: object) -> tuple[dict, float]:
    return timed_run(service, input=question, web=False, **more)


def _is_right(row: dict, run: dict) -> bool:
    return row["answer"] in (run["answer"] or "") or (run["answer"] or "?") in row["answer"]


def _crowded(service: Service, rows: list[dict], first: list[dict]) -> dict[str, Figure]:
    things = ["kettle", "garden", "violin", "atlas", "sofa", "bicycle", "camera", "recipe", "jacket", "lamp"]
    forms = [
        "Ana{} keeps a {} in room {}.",
        "Guest {} likes the {} that costs ${}.",
        "Shelf {} has held a {} for {} years.",
    ]
    notes = zip(range(UNRELATED), itertools.cycle(things), itertools.cycle(forms), strict=False)
    lines = "\n".join(json.dumps({"text": form.format(n, thing, n % 97)}) for n, thing, form in notes)
    imported = timed(service, "POST", "/memory/import", content=lines)[1]
    recalls = [timed(service, "GET", "/memory", params={"q": row["question"], "limit": 10})[1] for row in rows]
    for memory in service.call("GET", "/memory?area=solutions&limit=1000")["items"]:
        service.call("DELETE", f"/memory/{memory['id']}")
    anew = [_ask(service, row["question"])[0] for row in rows]
    return {
        "answers right before": figure([_is_right(*pair) for pair in zip(rows, first, strict=True)]),
        "answers right": figure([_is_right(*pair) for pair in zip(rows, anew, strict=True)]),
        "recall p95 ms, through REST": figure([1000 * float(np.percentile(recalls, 95))]),
        "seconds to import them": figure([imported]),
    }


def _stale(service: Service, rows: list[dict], stored: list[dict], first: list[dict]) -> dict[str, Figure]:
    """Each source with a figure for an answer is edited, deleted, or contradicted by a new document, in turn."""
    stale: dict[str, list[bool]] = {"edited": [], "deleted": [], "contradicted": []}
    cases = [
        case
        for case in zip(rows, stored, first, strict=True)
        if re.search(r"\d", case[0]["answer"]) and _is_right(case[0], case[2])
    ]
    for (row, document, run), change in zip(cases, itertools.cycle(stale), strict=False):
        changed = row["text"].replace(
            row["answer"], re.sub(r"\d", lambda digit: str(int(digit[0]) % 8 + 1), row["answer"], count=1), 1
        )
        if change == "deleted":
            service.call("DELETE", f"/documents/{document['id']}")
        else:
            name = document["name"] if change == "edited" else f"update-{document['name']}"
            service.call("POST", "/collections/facts/documents", json=[{"name": name, "text": changed}])
        stale[change].append((again := _ask(service, row["question"])[0])["answer"] == run["answer"])
        if stale[change][-1]:
            print(change, row["question"], changed, again["text"], again["reused"], sep="\n")
    return {f"stale answers, source {change}": figure(found) for change, found in stale.items()}
