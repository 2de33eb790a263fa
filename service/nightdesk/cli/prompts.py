"""The prompt commands."""

import typer

from nightdesk.cli.options import AsJson, Text
from nightdesk.cli.shortcuts import call, segment, tell

app = typer.Typer(help="See and change what the chat model is told.", no_args_is_help=True)


@app.command("list")
def list_prompts(as_json: AsJson = False) -> None:
    """Print all prompts."""
    found = call("GET", "/prompts")["items"]
    tell(
        found,
        "\n".join(f"==> {one['name']}{' (changed)' * (one['text'] != one['default'])}\n{one['text']}" for one in found),
        as_json,
    )


@app.command("set")
def set_prompt(name: str, text: Text) -> None:
    """Use this text in place of the shipped one."""
    call("PUT", f"/prompts/{segment(name)}", json={"text": text})


@app.command()
def reset(name: str) -> None:
    """Go back to the shipped one."""
    call("DELETE", f"/prompts/{segment(name)}")
