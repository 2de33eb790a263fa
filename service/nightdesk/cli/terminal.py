"""Results go to standard output, and progress to standard error. Neither reads markup in a source's text."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

output = Console(markup=False, highlight=False, emoji=False)
progress = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def show(rows: list[dict[str, Any]], columns: list[str], when_empty: str) -> None:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text("" if row[column] is None else str(row[column])) for column in columns))
    output.print(table if rows else when_empty)
