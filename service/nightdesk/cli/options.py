"""Options that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer


def from_standard_input(text: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace") if text == "-" else text


Text = Annotated[str, typer.Argument(callback=from_standard_input)]
RunId = Annotated[str, typer.Argument(help="A run's id, or `last`.")]
Inputs = Annotated[list[str] | None, typer.Argument(help="NAME=VALUE. A value may be JSON, such as a list.")]
Approval = Annotated[Literal["never", "risky", "final", "always"] | None, typer.Option(help="What waits for a person.")]
Within = Annotated[
    list[Path] | None, typer.Option("--in", exists=True, help="Search just these files or folders, and not the web.")
]
Collections = Annotated[list[str] | None, typer.Option("--collection", help="Just these collections.")]
UseWeb = Annotated[bool | None, typer.Option("--web/--no-web", help="Default: on, if web search is set up.")]
UseMemory = Annotated[bool, typer.Option("--memory/--no-memory", help="Draw on earlier runs, and learn from this one.")]
Depth = Annotated[Literal["quick", "standard", "overnight"], typer.Option(help="How far to look.")]
Files = Annotated[Path | None, typer.Option(file_okay=False, help="Save the files that the run makes in this folder.")]
Out = Annotated[Path | None, typer.Option(help="Also save the result as .md, .html, .pdf or .docx.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
