"""The commands that start a run, search, or check a claim."""

from pathlib import Path
from typing import Annotated

import typer

from nightdesk.cli.options import Approval, AsJson, Collections, Depth, Files, Out, Text, UseMemory, UseWeb, Within
from nightdesk.cli.shortcuts import call, print_rows, run, tell

app = typer.Typer()


@app.command()
def ask(
    question: Text,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    use_memory: UseMemory = True,
    follows: Annotated[str | None, typer.Option(help="The id of an earlier run, or `last`.")] = None,
    approval: Approval = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with citations."""
    options = {"collections": collection, "web": web, "memory": use_memory, "follows": follows, "approval": approval}
    run({"kind": "ask", "input": question, **options}, within, out, as_json)


@app.command()
def report(
    brief: Text,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    use_memory: UseMemory = True,
    depth: Depth = "standard",
    approval: Approval = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Write a cited report, checked against your own files."""
    options = {"collections": collection, "web": web, "memory": use_memory, "depth": depth, "approval": approval}
    run({"kind": "report", "input": brief, **options}, within, out, as_json)


@app.command()
def task(
    text: Text,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    use_memory: UseMemory = True,
    approval: Approval = None,
    files: Files = None,
    as_json: AsJson = False,
) -> None:
    """Look figures up, compute with them, or run commands."""
    options = {"collections": collection, "web": web, "memory": use_memory, "approval": approval}
    run({"kind": "task", "input": text, **options}, within, None, as_json, files)


@app.command()
def check(
    document: Annotated[str, typer.Argument(help="A file, or the name or id of a document in the library.")],
    within: Within = None,
    collection: Collections = None,
    depth: Depth = "standard",
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Check one document against the rest of the library."""
    run({"kind": "check", "input": document, "collections": collection, "depth": depth}, within, out, as_json)


@app.command()
def search(query: Text, collection: Collections = None, limit: int = 10, as_json: AsJson = False) -> None:
    """Find passages in the library."""
    found = call("GET", "/search", params={"q": query, "k": limit, "collections": collection or []})["items"]
    print_rows(found, ["source", "locator", "text"], as_json, "Nothing was found.")


@app.command()
def verify(
    claim: Text, sources: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)], as_json: AsJson = False
) -> None:
    """Ask the checker whether text files support a claim. If not, the exit code is 1."""
    from nightdesk.sources.formats.parsed import decode

    checked = call("POST", "/check", json={"claim": claim, "sources": [decode(file.read_bytes()) for file in sources]})
    tell(checked, "\n".join([checked["verdict"], *(citation["quote"] for citation in checked["citations"])]), as_json)
    raise typer.Exit(checked["verdict"] != "supported")
