"""The memory commands."""

from typing import Annotated, Literal

import typer

from nightdesk.cli.options import AsJson, Text
from nightdesk.cli.shortcuts import call, print_rows, segment, tell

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
def add(text: Text, area: Area = "facts", as_json: AsJson = False) -> None:
    """Tell it something. It is cited as the owner's word."""
    told = call("POST", "/memory", json={"text": text, "area": area})
    tell(told, told["id"], as_json)


@app.command()
def edit(memory: str, text: Text, as_json: AsJson = False) -> None:
    """Replace a fact's text, and keep the old one as history."""
    told = call("PATCH", f"/memory/{segment(memory)}", json={"text": text})
    tell(told, told["id"], as_json)


@app.command()
def pin(memory: str, off: bool = False) -> None:
    """Keep a memory from expiring."""
    call("PATCH", f"/memory/{segment(memory)}", json={"pinned": not off})


@app.command()
def forget(memory: str) -> None:
    """Delete a memory."""
    call("DELETE", f"/memory/{segment(memory)}")


@app.command("export")
def export_memories(file: typer.FileBinaryWrite) -> None:
    """Write all memories as JSON Lines."""
    file.write(call("GET", "/memory/export", raw=True))


@app.command("import")
def import_memories(file: typer.FileBinaryRead, as_json: AsJson = False) -> None:
    """Read an export, or lines of {"text": "..."}."""
    counts = call("POST", "/memory/import", content=file.read())
    tell(counts, ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items()), as_json)
