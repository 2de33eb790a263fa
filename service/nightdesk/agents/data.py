"""Reads a data file into plain values, since a small model fails more often at splitting text than at computing."""

import configparser
import contextlib
import csv
import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import yaml

from nightdesk_skills.skill import WithoutAliases

PREVIEW = 300  # characters
_FIELD = re.compile(r'"([^"]*)"|\[([^\]]*)\]|(\S+)')
_PAIR = re.compile(r'([\w.-]+)=("[^"]*"|[^\s,;]*)')


def parse(text: str, suffix: str = "") -> Any:
    """Structured text by its own parser, lines of fields as rows, and anything else as lines."""
    lines = [line for line in text.splitlines() if line.strip()]
    readers: dict[str, Callable[[str], Any]] = {".toml": tomllib.loads, ".yaml": _yaml, ".yml": _yaml}
    readers |= dict.fromkeys((".ini", ".cfg", ".conf"), _ini)
    for read in (readers.get(suffix, json.loads), lambda _: [json.loads(line) for line in lines]):
        with contextlib.suppress(ValueError, TypeError, RecursionError, configparser.Error, yaml.YAMLError):
            return json.loads(json.dumps(read(text), default=str))
    body = [line for line in lines if not line.startswith("#")]
    if body and all(len(_PAIR.findall(line)) > 1 for line in body):
        return [{key: _typed(value) for key, value in _PAIR.findall(line)} for line in body]
    for separator in ("\t", "|", ";", ",", ":", "=", None):
        rows = list(csv.reader(body, delimiter=separator)) if separator else [_fields(line) for line in body]
        widths = Counter(map(len, rows))
        splits_a_time = separator == ":" and any(re.search(r"\d:\d\d", line) for line in body[:5])
        if len(widths) == 1 and min(widths) > 1 and not splits_a_time:
            return _rows([[_typed(cell) for cell in row] for row in rows], suffix)
    return lines


def described(name: str, data: Any, task: str) -> str:
    """A line that shows the data's shape, by an item that holds a value from the task if there is one."""
    wanted = set(re.findall(r"\w+", task))
    if not isinstance(data, list) or not data:
        has_sections = isinstance(data, Mapping) and all(isinstance(part, Mapping) for part in data.values())
        shown = (has_sections and {key: data[key] for key in data if key in wanted}) or data
        return f"{name} is like {_shortened(shown)!r:.{PREVIEW}}"
    item = max(data[:1000], key=lambda item: len(wanted.intersection(re.findall(r"\w+", str(item)))))
    line = f"{name} is a list. Each item is like {_shortened(item, 12)!r:.{PREVIEW}}"
    cells = item.items() if isinstance(item, Mapping) else enumerate(item) if isinstance(item, list) else []
    places = [f"item[{place!r:.40}] is {cell!r:.40}" for place, cell in list(cells)[:10]]
    return f"{line}, so {', '.join(places)}." if places else f"{line}."


def spelt(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}" if abs(value) < 1e12 else repr(value)
    return value if isinstance(value, str) else "not found" if value is None else json.dumps(value, ensure_ascii=False)


def _fields(line: str) -> list[str]:
    return [quoted or bracketed or bare for quoted, bracketed, bare in _FIELD.findall(line)]


def _rows(rows: list[list[Any]], suffix: str) -> list[Any]:
    is_named = all(isinstance(cell, str) for cell in rows[0]) and len(rows) > 1
    has_header = is_named and (suffix in (".csv", ".tsv") or not all(isinstance(cell, str) for cell in rows[1]))
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] if has_header else rows


def _typed(cell: str) -> Any:
    """A code such as 007 stays text."""
    cell = cell.strip().strip('"')
    if not re.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", cell):
        return cell
    return float(cell) if "." in cell else int(cell)


def _ini(text: str) -> Any:
    (parser := configparser.ConfigParser(interpolation=None)).read_string(text)
    return {name: {key: _typed(value) for key, value in parser[name].items()} for name in parser.sections()}


def _yaml(text: str) -> Any:
    return yaml.load(text, WithoutAliases)


def _shortened(value: Any, items: int = 2, depth: int = 0) -> Any:
    if isinstance(value, Mapping):
        return {key: _shortened(item, 2, depth + 1) for key, item in list(value.items())[:12] if depth < 6}
    if isinstance(value, list):
        return [_shortened(item, 2, depth + 1) for item in value[:items] if depth < 6]
    return value[:80] if isinstance(value, str) else value
