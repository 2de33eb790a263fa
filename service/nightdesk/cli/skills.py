"""The commands for skills, approvals and credentials."""

import json
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from nightdesk.cli.options import AsJson, Collections, Files, Out, UseWeb, Within
from nightdesk.cli.shortcuts import call, print_rows, run, shown
from nightdesk.errors import InvalidInput

app = typer.Typer(help="List, run, save, import and export skills.", no_args_is_help=True)
Inputs = Annotated[list[str] | None, typer.Argument(help="NAME=VALUE. A value may be JSON, such as a list.")]


def inputs_of(pairs: list[str] | None) -> dict[str, Any]:
    inputs = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"An input is written NAME=VALUE, and {pair!r} is not.")
        try:
            inputs[name] = json.loads(value) if value[:1] in "[{" else value
        except ValueError:
            raise InvalidInput(f"The value of {name} is not valid JSON.") from None
    return inputs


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
    out: Out = None,
    files: Files = None,
    as_json: AsJson = False,
) -> None:
    """Run a skill by its name."""
    run(
        {"kind": "skill", "name": name, "input": inputs_of(inputs), "collections": collection, "web": web},
        within,
        out,
        as_json,
        files,
    )


@app.command()
def save(run: Annotated[str, typer.Argument(help="A run's id, or `last`.")], name: str) -> None:
    """Save a finished run as a skill, with its subject as an input."""
    print(json.dumps(call("POST", "/runs/{}/skill", run=run, json={"name": name}), ensure_ascii=False))


@app.command()
def repair(run: Annotated[str, typer.Argument(help="The failed run's id, or `last`.")]) -> None:
    """Have the model mend the skill that a run failed in."""
    repaired = call("POST", "/runs/{}/repair", run=run, params={"wait": 900})
    print(repaired["text"])
    raise typer.Exit(0 if repaired["status"] == "done" else 1)


@app.command("import")
def import_skill(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    """Add an Agent Skills folder, or a new version of one."""
    from nightdesk_skills.skill import read_folder

    saved = call("PUT", f"/skills/{quote(folder.resolve().name)}", json={"files": read_folder(folder)})
    print(f"{saved['name']}, version {saved['version']}")


@app.command("export")
def export_skill(name: str, folder: Annotated[Path, typer.Argument(file_okay=False)] = Path()) -> None:
    """Write a skill as a folder of that name."""
    skill = call("GET", f"/skills/{quote(name)}")
    for path, text in skill["files"].items():
        (file := folder / skill["name"] / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


@app.command()
def rollback(name: str, version: Annotated[int | None, typer.Argument(help="Default: the one before.")] = None) -> None:
    """Go back to an earlier version."""
    print(f"version {call('POST', f'/skills/{quote(name)}/rollback', json={'version': version})['version']}")


@app.command()
def delete(name: str) -> None:
    """Delete a skill, with all its versions."""
    call("DELETE", f"/skills/{quote(name)}")


def approvals(as_json: AsJson = False) -> None:
    """List the actions that wait for a person."""
    waiting = call("GET", "/approvals")["items"]
    print(
        json.dumps(waiting, indent=2)
        if as_json
        else "\n\n".join(f"{a['id']}  {shown(a['action'])}" for a in waiting) or "None."
    )


def approve(approval: str, refuse: Annotated[bool, typer.Option("--refuse")] = False) -> None:
    """Approve an action that waits, or refuse it."""
    call("POST", f"/approvals/{quote(approval)}", json={"approve": not refuse})


def credential(
    host: Annotated[str, typer.Argument(help="A host, which means HTTPS, or http://host:port.")],
    header: str = "Authorization",
    delete: bool = False,
) -> None:
    """Store a header that tasks send to one host. Its value is asked for, or read from standard input."""
    if delete:
        call("DELETE", "/credentials", params={"host": host})
    else:
        call(
            "PUT", "/credentials", json={"host": host, "header": header, "value": typer.prompt(header, hide_input=True)}
        )
