"""The commands for schedules, batches and destinations."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import typer

from nightdesk.cli.options import AsJson, Collections, UseWeb
from nightdesk.cli.shortcuts import call, print_rows
from nightdesk.cli.skills import inputs_of
from nightdesk.errors import InvalidInput

schedule = typer.Typer(help="Run something regularly, and hear what changed.", no_args_is_help=True)
batch = typer.Typer(help="Run many questions, reports or skills from one file.", no_args_is_help=True)
Table = Annotated[Path | None, typer.Option(help="Save the results as .csv or .xlsx.")]


@schedule.command("add")
def add_schedule(
    name: str,
    cron: Annotated[str, typer.Argument(help='Such as "30 2 * * 1-5", or @daily.')],
    kind: Literal["ask", "report", "check", "task", "skill"],
    words: Annotated[list[str], typer.Argument(help="The text; or a skill's name, and then NAME=VALUE.")],
    timezone: str = "UTC",
    collection: Collections = None,
    web: UseWeb = None,
    notify: Annotated[list[str] | None, typer.Option(help="A destination's name.")] = None,
    finish_by: Annotated[str | None, typer.Option(help="A time of day, such as 07:00.")] = None,
) -> None:
    """Add a schedule. It fires while `nightdesk serve` runs."""
    asked = {"name": words[0], "input": inputs_of(words[1:])} if kind == "skill" else {"input": " ".join(words)}
    run = {"kind": kind, "collections": collection, "web": web, **asked}
    body = {"name": name, "cron": cron, "timezone": timezone, "run": run, "notify": notify, "finish_by": finish_by}
    _print_schedule(call("POST", "/schedules", json=body))


@schedule.command("list")
def list_schedules(as_json: AsJson = False) -> None:
    """List the schedules."""
    rows = [row | {"next": (row["next_runs"] or ["paused"])[0]} for row in call("GET", "/schedules")["items"]]
    print_rows(rows, ["id", "name", "cron", "timezone", "next"], as_json)


@schedule.command()
def edit(which: str, changes: Annotated[list[str], typer.Argument(help="FIELD=VALUE, such as paused=true.")]) -> None:
    """Change a schedule, or pause or resume it."""
    _print_schedule(call("PATCH", f"/schedules/{quote(which)}", json=inputs_of(changes)))


@schedule.command("run")
def run_now(which: str) -> None:
    """Run it now."""
    run = call("POST", f"/schedules/{quote(which)}/run", params={"wait": 900})
    print(run["text"])
    raise typer.Exit(0 if run["status"] == "done" else 1)


@schedule.command("delete")
def delete_schedule(which: str) -> None:
    """Delete a schedule. Its runs stay."""
    call("DELETE", f"/schedules/{quote(which)}")


def digest(hours: float = 24) -> None:
    """Show what changed or failed in all schedules."""
    print(call("GET", "/digest", params={"hours": hours})["text"])


def destination(
    name: str,
    place: Annotated[str, typer.Argument(help="A folder, a webhook's address, or an apprise URL.")] = "",
    digest: Annotated[str | None, typer.Option(help="A cron line: when to send it the digest.")] = None,
    timezone: str = "UTC",
    delete: bool = False,
) -> None:
    """Define where notifications go."""
    if delete:
        call("DELETE", f"/destinations/{quote(name)}")
        return
    if not place:
        raise InvalidInput("Give a folder or a URL.")
    where = {"url": place} if "://" in place else {"folder": str(Path(place).absolute())}
    defined = call("PUT", f"/destinations/{quote(name)}", json=where | {"digest": digest, "timezone": timezone})
    print(f"Its messages are signed with {defined['secret']}" if defined["secret"] else f"Defined {name}.")


@batch.command("run")
def run_batch(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], out: Table = None) -> None:
    """Start the runs in a CSV, JSON or JSON Lines file, and follow them."""
    _follow("POST", "/batches", out, content=file.read_bytes())


@batch.command()
def show(which: str, out: Table = None) -> None:
    """Follow a batch until it ends."""
    _follow("GET", f"/batches/{quote(which)}", out)


@batch.command()
def retry(which: str, out: Table = None) -> None:
    """Run its failures again."""
    _follow("POST", f"/batches/{quote(which)}/retry", out)


@batch.command()
def cancel(which: str) -> None:
    """Cancel the runs that have not ended."""
    print(_summary(call("POST", f"/batches/{quote(which)}/cancel")))


def _follow(method: str, path: str, out: Path | None, **options: Any) -> None:
    from nightdesk.cli.client import connect
    from nightdesk.cli.terminal import progress

    if out and (out.suffix.lower() not in (".csv", ".xlsx") or not out.parent.is_dir()):
        raise InvalidInput("--out must name a .csv or .xlsx file in a folder that exists.")
    with connect() as service:
        state = service.call(method, path, **options)
        progress.print(f"Batch {state['id']}")
        with progress.status(_summary(state)) as status:
            while state["status"] == "running":
                state = service.call("GET", f"/batches/{state['id']}", params={"wait": 2})
                status.update(_summary(state))
        format = out.suffix.lower()[1:] if out else "csv"
        table = service.fetch("GET", f"/batches/{state['id']}/export", params={"format": format}).content
    out.write_bytes(table) if out else print(table.decode("utf-8-sig"), end="")
    progress.print(_summary(state))
    raise typer.Exit(0 if list(state["counts"]) == ["done"] else 1)


def _summary(state: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in state["counts"].items())
    return f"{counts}; about {state['seconds_left'] / 60:.1f} minutes left" if state["seconds_left"] else counts


def _print_schedule(stored: dict[str, Any]) -> None:
    print(stored["id"], *stored["next_runs"] or ["paused"], sep="\n  ")
