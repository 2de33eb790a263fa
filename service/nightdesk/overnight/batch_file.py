"""Reads a batch's runs from JSON, JSON Lines or CSV."""

import json
import re
from typing import Any

from pydantic import ValidationError

from nightdesk.errors import InvalidInput, Unreadable, described
from nightdesk.runs.records import RunRequest
from nightdesk.sources.formats.parsed import decode
from nightdesk.sources.formats.tables import read_grid

MOST_RUNS = 10_000
_INPUT = ("input", "question", "questions", "brief", "task")
_FIELDS = {*RunRequest.model_fields} - {"budget", "input", "earlier"}


def read_batch(data: bytes) -> list[RunRequest]:
    if data.count(b"\n") + data.count(b"{") > 50 * MOST_RUNS:
        raise InvalidInput(f"A batch is a list of 1 to {MOST_RUNS:,} runs.")
    text = decode(data).strip()
    bodies = _json(text) if text.startswith(("{", "[")) else _csv(text)
    if not isinstance(bodies, list) or not 0 < len(bodies) <= MOST_RUNS:
        raise InvalidInput(f"A batch is a list of 1 to {MOST_RUNS:,} runs.")
    requests = []
    for number, body in enumerate(bodies, 1):
        try:
            requests.append(RunRequest.model_validate({"input": body} if isinstance(body, str) else body))
        except ValidationError as error:
            raise InvalidInput(f"Run {number}: {described(error.errors()[0])}") from None
    return requests


def _json(text: str) -> Any:
    decoder, values, place, gap = json.JSONDecoder(), [], 0, re.compile(r"\s*")
    try:
        while place < len(text):
            value, end = decoder.raw_decode(text, place)
            values.append(value)
            place = end + len(gap.match(text, end)[0])  # type: ignore[index]
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The batch is not valid JSON: {error}.") from None
    if len(values) > 1:
        return values
    return values[0] if isinstance(values[0], list) else values[0].get("runs", values)


def _csv(text: str) -> list[dict[str, Any]]:
    """A column is a field of the run, or else an input of the row's skill. Other columns are the user's own notes."""
    lines = text.splitlines()
    lone = next((n for n, line in enumerate(lines[:20]) if line.strip('" ').lower() in _INPUT), None)
    try:  # in a single column, a comma is part of the question
        grid = read_grid(text) if lone is None else read_grid("\n".join(lines[lone:]), "\x1f")
    except Unreadable as error:
        raise InvalidInput(str(error)) from None
    rows = [[cell.strip() for cell in row] for row in grid if any(map(str.strip, row))]
    top = next((n for n, row in enumerate(rows[:20]) if {*map(str.lower, row)} & {*_INPUT, "kind"}), None)
    if top is None:
        raise InvalidInput("The table needs a header with the column `input`, or `kind`, `name` and a skill's inputs.")
    header, bodies = [name.lower() for name in rows[top]], []
    for number, row in enumerate((row for row in rows[top + 1 :] if row != rows[top]), 1):
        if any(row[len(header) :]):
            raise InvalidInput(f"Run {number} has more cells than the header. Put quotation marks around its text.")
        cells = {name: cell for name, cell in zip(header, row, strict=False) if cell}
        body: dict[str, Any] = {name: cells.pop(name) for name in _FIELDS & cells.keys()}
        body |= {name: body[name].lower() for name in ("kind", "depth", "approval") if name in body}
        if "collections" in body:
            body["collections"] = re.split(r"\s*[,;]\s*", body["collections"])
        asked = next((cells[name] for name in _INPUT if name in cells), "")
        bodies.append(
            body | {"input": cells if body.get("kind") in ("skill", "team") and "input" not in cells else asked}
        )
    return bodies
