"""Following folders and sites, and looking after the library."""

import json
from pathlib import Path
from typing import Annotated

import typer

from nightdesk.cli.options import AsJson
from nightdesk.cli.shortcuts import call, print_rows, segment, tell

app = typer.Typer(help="See what the library holds, and what could not be read.", invoke_without_command=True)
commands = typer.Typer()


@app.callback()
def overview(context: typer.Context, as_json: AsJson = False) -> None:
    from nightdesk.cli.client import connect
    from nightdesk.cli.terminal import output

    if context.invoked_subcommand:
        return
    with connect() as service:
        collections = [row for row in service.listing("/collections") if not row["name"].startswith("_in-")]
        follows = list(service.listing("/follows")) if service.call("GET", "/me")["role"] == "admin" else []
        failed = [
            {"collection": collection["name"]} | document
            for collection in collections
            for document in service.listing(f"/collections/{segment(collection['name'])}/documents", status="failed")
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
def retry(document: Annotated[str, typer.Argument(help="Its id.")], as_json: AsJson = False) -> None:
    """Read a document again that failed, or that was not read in full."""
    stored = call("POST", f"/documents/{segment(document)}/retry", params={"wait": 900})
    tell(stored, stored["error"] or " ".join([f"Read {stored['name']}.", *stored["skipped"]]), as_json)
    raise typer.Exit(1 if stored["error"] else 0)


@app.command()
def delete(document: Annotated[str, typer.Argument(help="Its id.")]) -> None:
    """Delete a document, and all that derives from it."""
    call("DELETE", f"/documents/{segment(document)}")


@app.command()
def unfollow(follow: str, documents: Annotated[bool, typer.Option(help="Delete its documents too.")] = False) -> None:
    """Stop following a folder or site, given by its id."""
    call("DELETE", f"/follows/{segment(follow)}", params={"documents": documents})


@app.command()
def sync(follow: str, as_json: AsJson = False) -> None:
    """Read a followed folder or site now."""
    state = call("POST", f"/follows/{segment(follow)}/sync", params={"wait": 900})
    tell(state, _summary(state), as_json)


@app.command()
def documents(collection: str, as_json: AsJson = False) -> None:
    """List a collection's documents."""
    from nightdesk.cli.client import connect

    with connect() as service:
        print_rows(
            list(service.listing(f"/collections/{segment(collection)}/documents")),
            ["id", "name", "version", "error"],
            as_json,
        )


@app.command()
def text(document: Annotated[str, typer.Argument(help="Its id.")], version: int | None = None) -> None:
    """Print a document's stored text."""
    typer.echo(
        call("GET", f"/documents/{segment(document)}/text", raw=True, params={"version": version} if version else {})
    )


@commands.command()
def add(paths: Annotated[list[Path], typer.Argument(exists=True)], collection: str = "default") -> None:
    """Add files or folders to the library."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.upload import upload

    with connect() as service:
        failures = upload(service, paths, collection)
    raise typer.Exit(1 if failures else 0)


@commands.command()
def follow(
    location: Annotated[str, typer.Argument(help="A folder, or a site's first page.")],
    collection: str = "default",
    depth: Annotated[int, typer.Option(help="For a site: how many links from the first page.")] = 2,
    interval: Annotated[int | None, typer.Option(help="Seconds. Default: 60, or a day for a site.")] = None,
) -> None:
    """Keep a collection in step with a folder or a site."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.terminal import progress
    from nightdesk.cli.upload import await_vectors

    place = location if "://" in location else str(Path(location).absolute())
    with connect() as service:
        body = {"location": place, "depth": depth, "interval": interval}
        state = service.call("POST", f"/collections/{segment(collection)}/follows", json=body)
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
