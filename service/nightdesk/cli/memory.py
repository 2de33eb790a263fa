"""The memory commands."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from nightdesk.cli.options import AsJson
from nightdesk.cli.shortcuts import call, print_rows

app = typer.Typer(help="See and change what nightdesk remembers.", no_args_is_help=True)
Area = Literal["facts", "fragments", "solutions", "skills"]


@app.command("list")
def list_memories(
    query: Annotated[str, typer.Argument(help="Find by meaning. Without it, the newest are listed.")] = "",
    area: Area | None = None,
    history: Annotated[bool, typer.Option(help="Also what has been superseded or retired.")] = False,
    limit: int = 20,
    as_json: AsJson = False,
) -> None:
    """List or search memories."""
    asked = {"q": query, "history": history, "limit": limit} | ({"area": area} if area else {})
    print_rows(call("GET", "/memory", params=asked)["items"], ["id", "kind", "status", "pinned", "text"], as_json)


@app.command()
def add(text: str, area: Area = "facts") -> None:
    """Tell it something. It is cited as the owner's word."""
    print(call("POST", "/memory", json={"text": text, "area": area})["id"])


@app.command()
def edit(memory: str, text: str) -> None:
    """Replace a fact's text, and keep the old one as history."""
    print(call("PATCH", f"/memory/{quote(memory)}", json={"text": text})["id"])


@app.command()
def pin(memory: str, off: bool = False) -> None:
    """Keep a memory from expiring."""
    call("PATCH", f"/memory/{quote(memory)}", json={"pinned": not off})


@app.command()
def forget(memory: str) -> None:
    """Delete a memory."""
    call("DELETE", f"/memory/{quote(memory)}")


@app.command("export")
def export_memories(file: typer.FileBinaryWrite) -> None:
    """Write all memories as JSON Lines."""
    file.write(call("GET", "/memory/export", raw=True))


@app.command("import")
def import_memories(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Read an export, or lines of {"text": "..."}."""
    counts = call("POST", "/memory/import", content=file.read_bytes())
    print(", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items()))


def feedback(
    run: Annotated[str, typer.Argument(help="A run's id, or `last`.")],
    verdict: Literal["right", "wrong"],
    correction: Annotated[str | None, typer.Argument(help="The right answer.")] = None,
) -> None:
    """Mark a run right or wrong."""
    call("POST", "/runs/{}/feedback", run=run, json={"correct": verdict == "right", "correction": correction})
