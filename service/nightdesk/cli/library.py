"""Following folders and sites, and looking after the library."""

import json
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from nightdesk.cli.options import AsJson
from nightdesk.cli.shortcuts import call, print_rows

app = typer.Typer(help="See what the library holds, and what could not be read.", invoke_without_command=True)


@app.callback()
def overview(context: typer.Context, as_json: AsJson = False) -> None:
    from nightdesk.cli.client import connect
    from nightdesk.cli.terminal import output

    if context.invoked_subcommand:
        return
    with connect() as service:
        collections = [row for row in service.listing("/collections") if not row["name"].startswith("_in-")]
        follows = list(service.listing("/follows"))
        failed = [
            {"collection": collection["name"]} | document
            for collection in collections
            for document in service.listing(f"/collections/{quote(collection['name'])}/documents", status="failed")
        ]
    if as_json:
        print(json.dumps({"collections": collections, "follows": follows, "failed": failed}, indent=2))
        return
    print_rows(
        collections, ["name", "documents", "indexing"], False, "The library is empty. Fill it with `nightdesk add`."
    )
    for follow in follows:
        output.print(f"{follow['id']}  {follow['collection']} follows {follow['location']}: {_summary(follow)}")
    for document in failed:
        output.print(f"{document['id']}  Could not read {document['name']}: {document['error']}", style="yellow")


@app.command()
def retry(document: Annotated[str, typer.Argument(help="Its id.")]) -> None:
    """Read a document again that failed, or that was not read in full."""
    stored = call("POST", f"/documents/{quote(document)}/retry", params={"wait": 900})
    print(stored["error"] or " ".join([f"Read {stored['name']}.", *stored["skipped"]]))
    raise typer.Exit(1 if stored["error"] else 0)


@app.command()
def delete(document: Annotated[str, typer.Argument(help="Its id.")]) -> None:
    """Delete a document, and all that derives from it."""
    call("DELETE", f"/documents/{quote(document)}")


@app.command()
def unfollow(follow: str, documents: Annotated[bool, typer.Option(help="Delete its documents too.")] = False) -> None:
    """Stop following a folder or site, given by its id."""
    call("DELETE", f"/follows/{quote(follow)}", params={"documents": documents})


def follow(
    location: Annotated[str, typer.Argument(help="A folder, or a site's first page.")],
    collection: str = "default",
    depth: Annotated[int, typer.Option(help="For a site: how many links from the first page.")] = 2,
    interval: Annotated[int | None, typer.Option(help="Seconds. Default: 60, or a day for a site.")] = None,
) -> None:
    """Keep a collection in step with a folder or a site, for as long as the service runs."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.terminal import progress
    from nightdesk.cli.upload import await_vectors

    place = location if "://" in location else str(Path(location).absolute())
    with connect() as service:
        body = {"location": place, "depth": depth, "interval": interval}
        state = service.call("POST", f"/collections/{quote(collection, safe='')}/follows", json=body)
        with progress.status("Reading") as status:
            while state["syncing"]:
                state = service.call("GET", f"/follows/{state['id']}", params={"wait": 0.5})
                status.update(f"Reading: {_summary(state | {'report': (state['report'] or {}) | {'problem': None}})}")
        await_vectors(service)
    progress.print(f"{collection} follows {place}: {_summary(state)}")
    raise typer.Exit(1 if state["report"]["problem"] or state["report"]["failed"] else 0)


def _summary(follow: dict[str, dict[str, object]]) -> str:
    counts = dict(follow["report"] or {})
    problem = counts.pop("problem", None) or ""
    said = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    return f"{said or 'nothing read'}. {problem}".strip()
