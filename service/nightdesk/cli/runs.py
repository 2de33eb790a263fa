"""The commands for runs that have been started, and for what they wait for."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from nightdesk.cli.options import AsJson, RunId
from nightdesk.cli.shortcuts import call, end_with, print_rows, segment, tell
from nightdesk.visible import visible

app = typer.Typer(help="List, show, cancel and replay runs.", no_args_is_help=True)
commands = typer.Typer()


@app.command("list")
def list_runs(limit: int = 20, as_json: AsJson = False) -> None:
    """List the latest."""
    print_rows(
        call("GET", "/runs", params={"limit": limit})["items"], ["id", "kind", "status", "input", "answer"], as_json
    )


@app.command()
def show(
    run: RunId, wait: Annotated[float, typer.Option(help="Seconds to wait for its end.")] = 0, as_json: AsJson = False
) -> None:
    """Print a run's result."""
    end_with(call("GET", "/runs/{}", run=run, params={"wait": wait}), as_json)


@app.command()
def cancel(run: RunId, as_json: AsJson = False) -> None:
    """Cancel a run."""
    cancelled = call("POST", "/runs/{}/cancel", run=run)
    tell(cancelled, cancelled["status"], as_json)


@app.command()
def transcript(run: RunId, as_json: AsJson = False) -> None:
    """Print its steps, prompts, replies and timings as a tree."""
    tree = call("GET", "/runs/{}/transcript", run=run)
    tell(tree, _indented(tree), as_json)


@app.command()
def replay(run: RunId, as_json: AsJson = False) -> None:
    """Perform it again from its record. If it comes out differently, the exit code is 1."""
    again = call("POST", "/runs/{}/replay", run=run)
    tell(again, "\n".join(again["differences"]) or "Identical.", as_json)
    raise typer.Exit(not again["identical"])


@commands.command()
def export(run: RunId, file: Path) -> None:
    """Save a run as .md, .html, .pdf or .docx."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.research import save

    with connect() as service:
        save(service, run, file)


@commands.command()
def feedback(
    run: RunId,
    verdict: Annotated[Literal["right", "wrong"], typer.Argument()],
    correction: Annotated[str | None, typer.Argument(help="The right answer.")] = None,
) -> None:
    """Mark a run right or wrong."""
    call("POST", "/runs/{}/feedback", run=run, json={"correct": verdict == "right", "correction": correction})


@commands.command()
def approvals(as_json: AsJson = False) -> None:
    """List what waits for a person."""
    waiting = call("GET", "/approvals")["items"]
    tell(waiting, "\n\n".join(f"{one['id']}  {visible(one['action'])}" for one in waiting) or "None.", as_json)


@commands.command()
def approve(
    approval: str,
    refuse: Annotated[bool, typer.Option("--refuse")] = False,
    edit: Annotated[str | None, typer.Option(help="The command, query or address to use instead.")] = None,
    send_back: Annotated[str | None, typer.Option(help="Have a result done again, with this note.")] = None,
    as_json: AsJson = False,
) -> None:
    """Approve, edit or refuse what waits."""
    decision = {"approve": not (refuse or send_back), "edit": edit, "note": send_back}
    tell(call("POST", f"/approvals/{segment(approval)}", json=decision), "", as_json)


def _indented(node: dict[str, Any]) -> str:
    said = [
        f"{sign} {line}" for sign, part in ((">", "input"), ("<", "output")) for line in (node[part] or "").splitlines()
    ]
    inner = "\n".join([*said, *map(_indented, node["children"])])
    return f"{node['kind']} {node['name']} ({node['seconds']:.2f} s)" + "".join(
        f"\n  {line}" for line in inner.splitlines()
    )
