"""For commands that make one call and print its reply. They import late, so that --help is quick."""

import json
from pathlib import Path
from typing import Any

import typer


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
    raise typer.Exit(0 if ended["status"] == "done" and ended["outcome"] != "denied" else 1)


def print_rows(rows: list[dict[str, Any]], columns: list[str], as_json: bool, when_empty: str = "None.") -> None:
    from rich.table import Table
    from rich.text import Text

    from nightdesk.cli.terminal import output

    if as_json:
        print(json.dumps(rows, indent=2, ensure_ascii=False))
        return
    table = Table(*columns, box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(*(Text("" if row[column] is None else str(row[column])[:300]) for column in columns))
    output.print(table if rows else when_empty)


def shown(text: str) -> str:
    """With control characters spelt out, so that what a person approves is what is there."""
    return "".join(sign if sign.isprintable() or sign == "\n" else ascii(sign)[1:-1] for sign in text)
