"""The commands for schedules, batches and destinations."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from nightdesk.cli.options import AsJson, Collections, UseWeb
from nightdesk.cli.shortcuts import call, end_with, inputs_of, print_rows, segment, tell
from nightdesk.errors import InvalidInput

schedule = typer.Typer(help="Run something regularly, and hear what changed.", no_args_is_help=True)
batch = typer.Typer(help="Run many questions, reports or skills from one file.", no_args_is_help=True)
commands = typer.Typer()
Table = Annotated[Path | None, typer.Option(help="Save the results as .csv or .xlsx.")]


@schedule.command("add")
def add_schedule(
    name: str,
    cron: Annotated[str, typer.Argument(help='Such as "30 2 * * 1-5", or @daily.')],
    kind: Literal["ask", "report", "check", "task", "skill", "team"],
    words: Annotated[list[str], typer.Argument(help="The text; or a skill's or team's name, and then NAME=VALUE.")],
    timezone: str = "UTC",
    collection: Collections = None,
    web: UseWeb = None,
    notify: Annotated[list[str] | None, typer.Option(help="A destination's name.")] = None,
    finish_by: Annotated[str | None, typer.Option(help="A time of day, such as 07:00.")] = None,
    standing_approval: Annotated[int | None, typer.Option(help="This version of the skill need not wait.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a schedule. It fires while `nightdesk serve` runs."""
    asked = (
        {"name": words[0], "input": inputs_of(words[1:])} if kind in ("skill", "team") else {"input": " ".join(words)}
    )
    run = {"kind": kind, "collections": collection, "web": web, **asked}
    body = {"name": name, "cron": cron, "timezone": timezone, "run": run, "notify": notify, "finish_by": finish_by}
    _print_schedule(call("POST", "/schedules", json=body | {"standing_approval": standing_approval}), as_json)


@schedule.command("list")
def list_schedules(as_json: AsJson = False) -> None:
    """List the schedules."""
    rows = [row | {"next": (row["next_runs"] or ["paused"])[0]} for row in call("GET", "/schedules")["items"]]
    print_rows(rows, ["id", "name", "cron", "timezone", "next"], as_json)


@schedule.command()
def edit(
    which: str,
    changes: Annotated[list[str], typer.Argument(help="FIELD=VALUE, such as paused=true.")],
    as_json: AsJson = False,
) -> None:
    """Change a schedule, or pause or resume it."""
    _print_schedule(call("PATCH", f"/schedules/{segment(which)}", json=inputs_of(changes)), as_json)


@schedule.command("run")
def run_now(which: str, as_json: AsJson = False) -> None:
    """Run it now."""
    end_with(call("POST", f"/schedules/{segment(which)}/run", params={"wait": 900}), as_json)


@schedule.command()
def history(which: str, limit: int = 20, as_json: AsJson = False) -> None:
    """List its runs."""
    found = call("GET", f"/schedules/{segment(which)}/runs", params={"limit": limit})["items"]
    print_rows(found, ["id", "slot", "outcome", "answer"], as_json)


@schedule.command("delete")
def delete_schedule(which: str) -> None:
    """Delete a schedule. Its runs stay."""
    call("DELETE", f"/schedules/{segment(which)}")


@commands.command()
def digest(hours: float = 24, as_json: AsJson = False) -> None:
    """Show what changed or failed in all schedules."""
    found = call("GET", "/digest", params={"hours": hours})
    tell(found, found["text"], as_json)


@commands.command()
def outbox(as_json: AsJson = False) -> None:
    """List the notifications that wait to be sent."""
    print_rows(call("GET", "/outbox")["items"], ["id", "destination", "attempts", "due", "error"], as_json)


@commands.command()
def destination(
    name: Annotated[str, typer.Argument(help="Without one, all are listed.")] = "",
    place: Annotated[str, typer.Argument(help="A folder, a webhook's address, or an apprise URL.")] = "",
    digest: Annotated[str | None, typer.Option(help="A cron line: when to send it the digest.")] = None,
    timezone: str = "UTC",
    approvals: Annotated[bool, typer.Option(help="Tell it when a run waits for a person.")] = True,
    delete: bool = False,
    as_json: AsJson = False,
) -> None:
    """Define where notifications go."""
    if not name:
        print_rows(call("GET", "/destinations")["items"], ["name", "kind", "digest"], as_json)
        return
    if delete:
        call("DELETE", f"/destinations/{segment(name)}")
        return
    if not place:
        raise InvalidInput("Give a folder or a URL.")
    where = {"url": place} if "://" in place else {"folder": str(Path(place).absolute())}
    defined = call(
        "PUT",
        f"/destinations/{segment(name)}",
        json=where | {"digest": digest, "timezone": timezone, "approvals": approvals},
    )
    tell(
        defined,
        f"Its messages are signed with {defined['secret']}" if defined["secret"] else f"Defined {name}.",
        as_json,
    )


@batch.command("run")
def run_batch(file: typer.FileBinaryRead, out: Table = None, as_json: AsJson = False) -> None:
    """Start the runs in a CSV, JSON or JSON Lines file, and follow them."""
    _follow("POST", "/batches", out, as_json, content=file.read())


@batch.command()
def show(which: str, out: Table = None, as_json: AsJson = False) -> None:
    """Follow a batch until it ends."""
    _follow("GET", f"/batches/{segment(which)}", out, as_json)


@batch.command()
def retry(which: str, out: Table = None, as_json: AsJson = False) -> None:
    """Run its failures again."""
    _follow("POST", f"/batches/{segment(which)}/retry", out, as_json)


@batch.command()
def cancel(which: str, as_json: AsJson = False) -> None:
    """Cancel the runs that have not ended."""
    state = call("POST", f"/batches/{segment(which)}/cancel")
    tell(state, _summary(state), as_json)


@batch.command("list")
def list_batches(as_json: AsJson = False) -> None:
    """List the latest batches."""
    print_rows(call("GET", "/batches")["items"], ["id", "status", "counts"], as_json)


def _follow(method: str, path: str, out: Path | None, as_json: bool, **options: Any) -> None:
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
    if out:
        out.write_bytes(table)
    elif not as_json:
        print(table.decode("utf-8-sig"), end="")
    tell(state, "", as_json)
    progress.print(_summary(state))
    raise typer.Exit(0 if list(state["counts"]) == ["done"] else 1)


def _summary(state: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in state["counts"].items())
    return f"{counts}; about {state['seconds_left'] / 60:.1f} minutes left" if state["seconds_left"] else counts


def _print_schedule(stored: dict[str, Any], as_json: bool) -> None:
    tell(stored, "\n  ".join([stored["id"], *(stored["next_runs"] or ["paused"])]), as_json)
