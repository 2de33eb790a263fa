"""For commands that make one call and print its reply. They import late, so that --help is quick."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import typer

from nightdesk.errors import InvalidInput
from nightdesk.visible import visible


def call(method: str, path: str, raw: bool = False, run: str | None = None, **options: Any) -> Any:
    """With `run`, its id takes the place of {} in the path."""
    from nightdesk.cli.client import connect
    from nightdesk.cli.research import run_id

    with connect() as service:
        path = path.format(run_id(service, run)) if run else path
        return service.fetch(method, path, **options).content if raw else service.call(method, path, **options)


def run(
    request: dict[str, Any], within: list[Path] | None, out: Path | None, as_json: bool, files: Path | None = None
) -> None:
    from nightdesk.cli.client import connect
    from nightdesk.cli.research import download, research

    with connect() as service:
        ended = research(service, request, within or [], out, as_json)
        download(service, ended, files)
    raise typer.Exit(_exit_code(ended))


def print_rows(rows: list[dict[str, Any]], columns: list[str], as_json: bool, when_empty: str = "None.") -> None:
    from rich.table import Table
    from rich.text import Text

    from nightdesk.cli.terminal import output

    if as_json:
        return tell(rows, "", as_json)
    table = Table(*columns, box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(*(Text(_cell(row[column])) for column in columns))
    return output.print(table if rows else when_empty)


def _cell(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return visible(" ".join(text.split())[:300])


def tell(reply: Any, text: str, as_json: bool) -> None:
    """A source's control characters do not reach the terminal."""
    if as_json:
        print(json.dumps(reply, indent=2, ensure_ascii=False))
    elif text:
        print(visible(text.expandtabs()))


def end_with(ended: dict[str, Any], as_json: bool) -> None:
    tell(ended, ended["text"], as_json)
    raise typer.Exit(_exit_code(ended))


def _exit_code(ended: dict[str, Any]) -> int:
    if ended["status"] in ("queued", "running", "waiting"):
        return 3
    return 0 if ended["status"] == "done" and ended["outcome"] != "denied" else 1


def segment(name: str) -> str:
    return quote(name, safe="")


def inputs_of(pairs: list[str] | None) -> dict[str, Any]:
    inputs = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InvalidInput(f"An input is written NAME=VALUE, and {pair!r} is not.")
        try:
            inputs[name] = json.loads(value) if value.startswith(("[", "{")) or value == "null" else value
        except ValueError:
            raise InvalidInput(f"The value of {name} is not valid JSON.") from None
    return inputs
