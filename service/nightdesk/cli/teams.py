"""The team commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from nightdesk.cli.options import Approval, AsJson, Collections, Inputs, Out, UseWeb, Within
from nightdesk.cli.shortcuts import call, inputs_of, print_rows, run, segment, tell
from nightdesk.errors import InvalidInput

app = typer.Typer(help="List, import and run teams of agents.", no_args_is_help=True)


@app.command("list")
def list_teams(as_json: AsJson = False) -> None:
    """List the teams."""
    print_rows(call("GET", "/teams")["items"], ["name", "process", "members", "inputs"], as_json)


@app.command("import")
def import_team(
    name: str,
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A CrewAI project, or its config folder.")
    ],
    process: Literal["sequential", "hierarchical", "discussion"] = "sequential",
    manager: Annotated[
        str | None, typer.Option(help="The agent who assigns and reviews, or picks the speaker.")
    ] = None,
    max_turns: int = 6,
    until: Annotated[str | None, typer.Option(help="Words that end a discussion.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a team from agents.yaml and tasks.yaml, or replace it."""
    settings = {"process": process, "manager": manager, "max_turns": max_turns, "until": until}
    team = call(
        "PUT", f"/teams/{segment(name)}", json={part: _read(folder, part) for part in ("agents", "tasks")} | settings
    )
    ignored = f" These have no effect here: {', '.join(team['unsupported'])}." * bool(team["unsupported"])
    tell(team, f"Its inputs are: {', '.join(team['inputs']) or 'none'}.{ignored}", as_json)


@app.command()
def show(name: str, as_json: AsJson = False) -> None:
    """Print a team's two files."""
    team = call("GET", f"/teams/{segment(name)}")
    tell(team, f"# agents.yaml\n{team['agents']}\n# tasks.yaml\n{team['tasks']}", as_json)


@app.command("run")
def run_team(
    name: str,
    inputs: Inputs = None,
    agent: Annotated[str | None, typer.Option(help="Try this one alone.")] = None,
    task: Annotated[str | None, typer.Option(help="For that agent, in place of its own.")] = None,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    approval: Approval = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Set a team to work."""
    options = {"agent": agent, "collections": collection, "web": web, "approval": approval}
    run({"kind": "team", "name": name, "input": task or inputs_of(inputs), **options}, within, out, as_json)


@app.command()
def delete(name: str) -> None:
    """Delete a team."""
    call("DELETE", f"/teams/{segment(name)}")


def _read(folder: Path, part: str) -> str:
    from nightdesk.sources.formats.parsed import decode

    for place in ("", "config/", "src/*/config/"):
        if len(found := list(folder.glob(f"{place}{part}.y*ml"))) == 1:
            return decode(found[0].read_bytes())
    raise InvalidInput(f"{folder} must hold one {part}.yaml: at its top, in config, or in src/*/config.")
