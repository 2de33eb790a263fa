"""The commands for skills, approvals and credentials."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from nightdesk.cli.options import Approval, AsJson, Collections, Files, Inputs, Out, RunId, UseWeb, Within
from nightdesk.cli.shortcuts import call, end_with, inputs_of, print_rows, run, segment, tell

app = typer.Typer(help="List, run, save, import and export skills.", no_args_is_help=True)
commands = typer.Typer()


@app.command("list")
def list_skills(as_json: AsJson = False) -> None:
    """List the skills."""
    print_rows(call("GET", "/skills")["items"], ["name", "version", "status", "description"], as_json)


@app.command("run")
def run_skill(
    name: str,
    inputs: Inputs = None,
    within: Within = None,
    collection: Collections = None,
    web: UseWeb = None,
    approval: Approval = None,
    out: Out = None,
    files: Files = None,
    as_json: AsJson = False,
) -> None:
    """Run a skill by its name."""
    run(
        {
            "kind": "skill",
            "name": name,
            "input": inputs_of(inputs),
            "collections": collection,
            "web": web,
            "approval": approval,
        },
        within,
        out,
        as_json,
        files,
    )


@app.command()
def save(run: RunId, name: str) -> None:
    """Save a finished run as a skill, with its subject as an input."""
    print(json.dumps(call("POST", "/runs/{}/skill", run=run, json={"name": name}), ensure_ascii=False))


@app.command()
def repair(run: RunId, as_json: AsJson = False) -> None:
    """Have the model mend the skill that a run failed in."""
    end_with(call("POST", "/runs/{}/repair", run=run, params={"wait": 900}), as_json)


@app.command("import")
def import_skill(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)], as_json: AsJson = False
) -> None:
    """Add an Agent Skills folder, or a new version of one."""
    from nightdesk_skills.skill import read_folder

    saved = call("PUT", f"/skills/{segment(folder.resolve().name)}", json={"files": read_folder(folder)})
    tell(saved, f"{saved['name']}, version {saved['version']}", as_json)


@app.command("export")
def export_skill(name: str, folder: Annotated[Path, typer.Argument(file_okay=False)] = Path()) -> None:
    """Write a skill as a folder of that name."""
    skill = call("GET", f"/skills/{segment(name)}")
    for path, text in skill["files"].items():
        (file := folder / skill["name"] / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


@app.command()
def rollback(
    name: str,
    version: Annotated[int | None, typer.Argument(help="Default: the one before.")] = None,
    as_json: AsJson = False,
) -> None:
    """Go back to an earlier version."""
    skill = call("POST", f"/skills/{segment(name)}/rollback", json={"version": version})
    tell(skill, f"version {skill['version']}", as_json)


@app.command()
def delete(name: str) -> None:
    """Delete a skill, with all its versions."""
    call("DELETE", f"/skills/{segment(name)}")


@commands.command()
def tools(as_json: AsJson = False) -> None:
    """List the MCP tools that tasks may call."""
    listed = call("GET", "/tools")
    print_rows(listed["items"], ["server", "name", "description"], as_json)
    for problem in listed["problems"]:
        typer.echo(problem, err=True)
    raise typer.Exit(bool(listed["problems"]))


@commands.command()
def credential(
    host: Annotated[
        str, typer.Argument(help="A host, which means HTTPS, or http://host:port. Without one, all are listed.")
    ] = "",
    header: str = "Authorization",
    delete: bool = False,
    as_json: AsJson = False,
) -> None:
    """Store a header that tasks send to one host. Its value is asked for, or read from standard input."""
    if not host:
        print_rows(call("GET", "/credentials")["items"], ["host", "header"], as_json)
    elif delete:
        call("DELETE", "/credentials", params={"host": host})
    else:
        value = typer.prompt(header, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline().strip()
        call("PUT", "/credentials", json={"host": host, "header": header, "value": value})
