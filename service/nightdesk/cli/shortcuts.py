"""For commands that make one call and print its reply. They import late, so that --help is quick."""

import json
from typing import Any


def call(method: str, path: str, raw: bool = False, **options: Any) -> Any:
    from nightdesk.cli.client import connect

    with connect() as service:
        return service.fetch(method, path, **options).content if raw else service.call(method, path, **options)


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
