"""The eval command: asks a folder's questions of its documents, and marks the answers."""

import hashlib
import json
import time
from pathlib import Path

from rich.progress import track
from rich.table import Table

from nightdesk.cli.client import Service, connect
from nightdesk.cli.research import mirror
from nightdesk.cli.scoring import Case, Mark, read_cases, summarise
from nightdesk.cli.terminal import output, progress
from nightdesk.errors import InvalidInput
from nightdesk.settings import load_settings
from nightdesk.sources.formats.parsed import decode

QUESTIONS, CORPUS = "questions.jsonl", "corpus.jsonl"


def evaluate(folder: Path, model: str | None, limit: int | None, as_json: bool) -> None:
    cases = read_cases(folder / QUESTIONS)[:limit]
    settings = load_settings()
    # A home of its own keeps test documents out of the library, and lets the model differ from the service's.
    own = {"home": settings.home / "eval", "database_url": None, "model": model or settings.model}
    with connect(settings.model_copy(update=own | {"url": None, "key": None})) as service:
        status = service.call("GET", "/status")
        if status["problem"]:
            raise InvalidInput(status["problem"])
        collection = load_documents(service, folder)
        marks = [ask_case(service, case, [collection]) for case in track(cases, "Asking", console=progress)]
    figures = summarise(marks)
    if as_json:
        answers = [{"question": m.case.question, "answer": m.answer, "right": m.is_right, "f1": m.f1} for m in marks]
        summary = {name: figure._asdict() for name, figure in figures.items()}
        print(json.dumps({"model": status["model"], "summary": summary, "answers": answers}, indent=2))
    else:
        table = Table("Measure", "Mean (95% interval, sample size)", title=f"Model: {status['model']}")
        for name, figure in figures.items():
            table.add_row(name, str(figure))
        output.print(table)


def load_documents(service: Service, folder: Path) -> str:
    """From corpus.jsonl if there is one, else from the folder's other files. Returns their collection."""
    if not (folder / CORPUS).is_file():
        return mirror(service, [folder], leave_out=folder / QUESTIONS)
    data = (folder / CORPUS).read_bytes()
    try:
        rows = [json.loads(line) for line in decode(data).split("\n") if line.strip()]
        documents = [{"name": str(row["id"]), "title": row.get("title"), "text": row["text"]} for row in rows]
    except ValueError, KeyError, TypeError:
        raise InvalidInput(f'Each line of {folder / CORPUS} must be {{"id": "...", "text": "..."}}.') from None
    collection = f"_eval-{hashlib.sha256(data).hexdigest()[:12]}"
    with progress.status(f"Indexing {len(documents):,} documents"):
        service.call("POST", f"/collections/{collection}/documents", params={"wait": 900}, json=documents)
    return collection


def ask_case(service: Service, case: Case, collections: list[str]) -> Mark:
    """With no collections, the web is asked."""
    body = {"input": case.question, "collections": collections, "web": not collections, "memory": False}
    started = time.perf_counter()
    run = service.call("POST", "/runs", params={"wait": 900}, json=body)
    seconds = time.perf_counter() - started
    said = " ".join(claim["text"] for claim in run["claims"])
    answer = (said if case.must_mention else run["answer"] or said) or None
    tokens = run["usage"]["prompt_tokens"] + run["usage"]["completion_tokens"]
    return Mark(case, answer, seconds, tokens, recall(service, case, collections) if collections else None)


def recall(service: Service, case: Case, collections: list[str]) -> float | None:
    """The share of the supporting documents that the first five passages come from."""
    if not case.support:
        return None
    hits = service.call("GET", "/search", params={"q": case.question, "k": 5, "collections": collections})["items"]
    found = {Path(hit["source"]).name for hit in hits}
    return sum(Path(name).name in found for name in case.support) / len(case.support)
