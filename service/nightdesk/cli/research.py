"""Starts a run, shows its progress, and prints its result."""

import hashlib
import json
from pathlib import Path

from rich.markdown import Markdown
from rich.text import Text

from nightdesk.cli.client import Json, Service
from nightdesk.cli.terminal import output, progress


def research(
    service: Service,
    kind: str,
    text: str,
    within: list[Path],
    collections: list[str] | None = None,
    web: bool | None = None,
    as_json: bool = False,
) -> Json:
    if within:
        collections, web = [*(collections or []), mirror(service, within)], bool(web)
    run = service.call("POST", "/runs", json={"kind": kind, "input": text, "collections": collections, "web": web})
    try:
        with progress.status("Starting") as status:
            for event in service.events(run["id"]):
                status.update(Text(event["message"]))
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
    return result


def mirror(service: Service, paths: list[Path], leave_out: Path | None = None) -> str:
    """A collection that holds just these paths. It is kept, so the next question need not index them again."""
    from nightdesk.cli.upload import upload

    digest = hashlib.sha256(b"\0".join(sorted(bytes(path.resolve()) for path in paths))).hexdigest()
    collection = f"_in-{digest[:12]}"
    upload(service, paths, collection, mirror=True, leave_out=leave_out)
    return collection
