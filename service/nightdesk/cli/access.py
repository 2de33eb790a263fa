"""The commands for keys, signing in and the audit log."""

from typing import Annotated, Literal

import typer

from nightdesk.cli.options import Approval, AsJson, Collections
from nightdesk.cli.shortcuts import call, inputs_of, print_rows, segment, tell

key = typer.Typer(help="Make, change and revoke API keys.", no_args_is_help=True)
audit = typer.Typer(help="Read, verify and export the audit log.", no_args_is_help=True)
commands = typer.Typer()


@key.command("add")
def add_key(
    name: str,
    role: Literal["reader", "member", "admin"] = "member",
    collection: Collections = None,
    expires: Annotated[str | None, typer.Option(help="A date or time, in UTC unless it has an offset.")] = None,
    rate_limit: Annotated[int | None, typer.Option(help="Requests a minute.")] = None,
    least_approval: Approval = None,
    user: Annotated[str | None, typer.Option(help="Whom single sign-on signs in with it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    terms = {
        "collections": collection,
        "expires": expires,
        "rate_limit": rate_limit,
        "least_approval": least_approval,
        "user": user,
    }
    made = call(
        "POST",
        "/keys",
        json={"name": name, "role": role} | {term: value for term, value in terms.items() if value is not None},
    )
    tell(made, made["key"], as_json)


@key.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys."""
    print_rows(call("GET", "/keys")["items"], ["id", "name", "role", "collections", "expires", "revoked"], as_json)


@key.command()
def edit(
    which: str,
    changes: Annotated[list[str], typer.Argument(help="FIELD=VALUE, such as rate_limit=60.")],
    as_json: AsJson = False,
) -> None:
    """Change a key's terms."""
    tell(call("PATCH", f"/keys/{segment(which)}", json=inputs_of(changes)), "", as_json)


@key.command()
def revoke(which: str) -> None:
    """Revoke a key, given by its id."""
    call("DELETE", f"/keys/{segment(which)}")


@audit.command("list")
def list_audit(limit: int = 50, key: str = "", action: str = "", run: str = "", as_json: AsJson = False) -> None:
    """List the latest entries."""
    found = call("GET", "/audit", params={"limit": limit, "key": key, "action": action, "run": run})["items"]
    print_rows(found, ["seq", "time", "key", "action", "target"], as_json)


@audit.command()
def verify(
    head: Annotated[str, typer.Option(help="The hash that an earlier check printed.")] = "", as_json: AsJson = False
) -> None:
    """Check the chain. If it is broken, the exit code is 1."""
    found = call("GET", "/audit/verify", params={"head": head})
    tell(found, found["problem"] or f"All {found['entries']:,} entries hold. The head is {found['head']}", as_json)
    raise typer.Exit(not found["ok"])


@audit.command("export")
def export_audit(file: typer.FileBinaryWrite) -> None:
    """Write the log as JSON Lines."""
    file.write(call("GET", "/audit/export", raw=True))


@commands.command()
def link() -> None:
    """Print a one-time link that signs a browser in."""
    from nightdesk.cli.client import connect

    with connect(may_host=False) as service:
        print(service.sign_in_link())
