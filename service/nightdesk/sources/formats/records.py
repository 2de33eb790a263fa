"""JSON and JSON Lines: lists of flat records become tables, everything else lines of "key: value"."""

import json
from collections.abc import Iterator
from typing import Any

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.parsed import Parsed, decode
from nightdesk_memory.layout import Block, Heading, Paragraph, Table

WIDEST_TABLE = 200  # records with more keys than this between them have little in common


def read(data: bytes) -> Parsed:
    text = decode(data)
    # Numbers stay as they were written.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    values, position = [], 0
    try:
        while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
            value, position = decoder.raw_decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"The file is not valid JSON: {error.msg} (line {error.lineno}, column {error.colno})."
        ) from None
    return Parsed(list(_blocks(values[0] if len(values) == 1 else values, 1)))


def _blocks(value: Any, level: int) -> Iterator[Block]:
    if _is_simple(value):
        yield Paragraph(_show(value))
    elif isinstance(value, dict):
        yield Paragraph("\n".join(f"{key}: {_show(item)}" for key, item in value.items() if _is_simple(item)))
        for key, item in value.items():
            if not _is_simple(item):
                yield Heading(key, level)
                yield from _blocks(item, level + 1)
    else:
        records = [dict(_flatten(item, "")) for item in value if isinstance(item, dict)]
        columns = list(dict.fromkeys(key for record in records for key in record))
        if len(records) == len(value) and len(columns) <= WIDEST_TABLE:
            yield Table(columns, [[record.get(column, "") for column in columns] for record in records])
        else:
            for item in value:
                yield from _blocks(item, level)


def _flatten(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if _is_simple(value):
        yield path, _show(value)
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flatten(item, f"{path} {key}".strip())


def _is_simple(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _show(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_show, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
