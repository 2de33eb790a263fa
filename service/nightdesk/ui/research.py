"""Asking, reading a result and its sources, and the library."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from markupsafe import Markup

from nightdesk.api import documents
from nightdesk.api.common import Cursor, TheCaller, TheDesk
from nightdesk.api.runs import TheRun
from nightdesk.runs.entry import Entry
from nightdesk.runs.export import html
from nightdesk.runs.export.outline import outline
from nightdesk.runs.records import ENDED
from nightdesk.runs.transcript import transcript
from nightdesk.ui.rendering import render
from nightdesk_memory.library import WEB
from nightdesk_memory.schema import runs

router = APIRouter()
Offset = Annotated[int, Query(ge=0, le=2**40)]
PAGE = 30
AROUND_A_QUOTE = 6000  # characters


@router.get("/")
def home_page(request: Request, desk: TheDesk, caller: TheCaller) -> Response:
    recent = desk.ledger.newest(caller, None, 6, runs.c.parent.is_(None))
    return render(request, "home", collections=desk.opener.scope(caller, None), has_web=desk.has_web, recent=recent)


@router.get("/runs")
def runs_page(request: Request, desk: TheDesk, caller: TheCaller, cursor: Cursor = 0) -> Response:
    found = desk.ledger.newest(caller, cursor, PAGE + 1, runs.c.parent.is_(None))
    return render(request, "runs", entries=found[:PAGE], next=found[PAGE - 1].seq if len(found) > PAGE else None)


@router.get("/runs/{run_id}")
def run_page(request: Request, desk: TheDesk, run: TheRun) -> Response:
    # The page follows what comes after these events, so its state must be no older than they are.
    events = [] if run.status in ENDED else desk.ledger.events(run.id, 0)
    run = desk.ledger.get(run.id) if events else run
    is_over = run.status in ENDED
    return render(
        request,
        "run",
        run=run,
        is_over=is_over,
        result=Markup(html.body(outline(run.progress, run.created.date()), is_served=True)),
        events=events,
        approvals=[] if is_over else desk.ledger.awaited(run.id),
        nightly=_as_a_schedule(run),
    )


@router.get("/runs/{run_id}/transcript")
def transcript_page(request: Request, desk: TheDesk, run: TheRun) -> Response:
    return render(request, "transcript", run=run, tree=transcript(run, desk.ledger), is_over=run.status in ENDED)


@router.get("/sources/{document_id}")
def source_page(
    request: Request,
    desk: TheDesk,
    caller: TheCaller,
    document_id: str,
    version: documents.Version = None,
    start: Offset = 0,
    end: Offset = 0,
) -> Response:
    document, text = desk.document(caller, document_id), documents.text_of(desk, caller, document_id, version)
    first, end = max(0, start - AROUND_A_QUOTE), max(start, end)
    last = end + AROUND_A_QUOTE * (1 if end else 10)
    return render(
        request,
        "source",
        document=document,
        shown=version or document.version,
        is_page=document.collection == WEB or document.name.startswith(("http://", "https://")),
        text=("…" * (first > 0) + text[first:start], text[start:end], text[end:last] + "…" * (last < len(text))),
    )


@router.get("/library")
def library_page(request: Request, desk: TheDesk, caller: TheCaller) -> Response:
    listed = [collection for collection in documents.list_collections(desk, caller).items if collection.name[0] != "_"]
    failed = [
        document for collection in listed for document in desk.library.documents(collection.name, limit=20, failed=True)
    ]
    return render(
        request, "library", collections=listed, failed=failed, follows=desk.follower.all() if caller.is_admin else []
    )


@router.get("/library/{name}")
def collection_page(request: Request, desk: TheDesk, caller: TheCaller, name: str, cursor: str = "") -> Response:
    return render(request, "collection", name=name, listing=documents.list_documents(desk, caller, name, cursor, 100))


def _as_a_schedule(run: Entry) -> dict[str, Any]:
    """A follow-up is watched in its spelt-out form."""
    asked = run.request.model_dump(mode="json", exclude_defaults=True, exclude={"follows", "earlier"})
    if run.request.kind == "ask" and run.progress.question:
        asked["input"] = run.progress.question
    name = " ".join("".join(filter(str.isprintable, word)) for word in (run.progress.question or run.title).split())
    return {"name": name[:120], "cron": "0 2 * * *", "run": asked}
