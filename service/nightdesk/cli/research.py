"""Starts a run, shows its progress, and prints its result."""

import hashlib
import json
import os
import sys
from pathlib import Path
from urllib.parse import quote

import typer
from rich.markdown import Markdown
from rich.text import Text

from nightdesk.cli.client import Json, Service
from nightdesk.cli.terminal import output, progress
from nightdesk.errors import InvalidInput
from nightdesk.visible import visible


def research(
    service: Service, request: Json, within: list[Path], out: Path | None = None, as_json: bool = False
) -> Json:
    if out:
        _format_of(out)
    if within:
        request["collections"] = [*(request.get("collections") or []), mirror(service, within)]
        request["web"] = bool(request.get("web"))
    if request.get("follows"):
        request["follows"] = run_id(service, request["follows"])
    if request["kind"] == "check" and os.path.isfile(request["input"]):  # noqa: PTH113  (any text may come here)
        (document,) = service.listing(f"/collections/{mirror(service, [Path(request['input'])])}/documents")
        request["input"] = document["id"]
    run = service.call("POST", "/runs", json=request)
    try:
        with progress.status("Starting") as status:
            for event in service.events(run["id"]):
                status.update(Text(event["message"]))
                if event["type"] == "waiting":
                    status.stop()
                    if not _put_to_the_user(service, run["id"]):
                        break
                    status.start()
                if not progress.is_terminal and event["type"] in ("search", "read", "model", "unreadable"):
                    progress.print(event["message"])
    except KeyboardInterrupt:
        service.call("POST", f"/runs/{run['id']}/cancel")
        raise
    result: Json = service.call("GET", f"/runs/{run['id']}")
    if as_json:
        print(json.dumps(result, indent=2, ensure_ascii=False))
    elif output.is_terminal:
        output.print(Markdown(result["text"], hyperlinks=False))
    else:
        print(result["text"], flush=True)
    if out:
        save(service, run["id"], out)
    return result


def download(service: Service, run: Json, folder: Path | None) -> None:
    for name in run["files"] if folder else []:
        (file := Path(folder or "", name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(service.fetch("GET", f"/runs/{run['id']}/files/{quote(name)}").content)
        progress.print(f"Saved {file}")


def _put_to_the_user(service: Service, run: str) -> bool:
    """With nobody at the keyboard, the run is left waiting."""
    for approval in service.listing("/approvals", run=run):
        progress.print(visible(approval["action"]), style="yellow")
        if not sys.stdin.isatty():
            progress.print(f"The run waits. Let it go on with: nightdesk approve {approval['id']}")
            return False
        service.call("POST", f"/approvals/{approval['id']}", json={"approve": typer.confirm("Approve?", err=True)})
    return True


def run_id(service: Service, given: str) -> str:
    newest = service.call("GET", "/runs", params={"limit": 1})["items"] if given == "last" else []
    return str(newest[0]["id"]) if newest else quote(given, safe="")


def save(service: Service, run: str, file: Path) -> None:
    data = service.fetch("GET", f"/runs/{run_id(service, run)}/export", params={"format": _format_of(file)}).content
    try:
        file.write_bytes(data)
    except OSError as error:
        raise InvalidInput(f"{file} cannot be written: {error.strerror}. The run is kept; export it again.") from None
    progress.print(f"Saved {file}")


def _format_of(file: Path) -> str:
    if file.suffix.lower() not in (".md", ".html", ".pdf", ".docx"):
        raise InvalidInput(f"{file} must end in .md, .html, .pdf or .docx.")
    return file.suffix.lower()[1:]


def mirror(service: Service, paths: list[Path], leave_out: Path | None = None) -> str:
    """A collection that holds just these paths. It is kept, so the next question need not index them again."""
    from nightdesk.cli.upload import upload

    digest = hashlib.sha256(b"\0".join(sorted(bytes(path.resolve()) for path in paths))).hexdigest()
    collection = f"_in-{digest[:12]}"
    upload(service, paths, collection, mirror=True, leave_out=leave_out)
    return collection
