"""Plain text, whose lines may have been wrapped by hand, by a mail program or by a page's edge."""

import re

from nightdesk.sources.formats.parsed import Parsed, decode
from nightdesk_memory.layout import Block, Heading, Paragraph

_ITEM = re.compile(r"([-*•▪◦>]|\d{1,2}[.)]|\[\d+\])\s|[A-Z][\w -]{0,20}:\s")
_RULE = re.compile(r"([=~^*-])\1{2,}")
_NUMBERED_TITLE = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.?\s+[^\W\d][^.!?:;,]{1,60}")
_FULL_STOP = re.compile(r"""[.!?:。！？]["'”’)]?$""")


def read(data: bytes) -> Parsed:
    return Parsed(blocks(decode(data)))


def blocks(text: str) -> list[Block]:
    found: list[Block] = []
    for chunk in re.split(r"\n[^\S\n]*\n", text):
        lines = [line.strip() for line in chunk.splitlines() if line.strip()]
        if len(lines) > 1 and _RULE.fullmatch(lines[1]):
            found.append(Heading(lines[0], 1 if lines[1][0] == "=" else 2))
            lines = lines[2:]
        lines = _unwrap([line for line in lines if not _RULE.fullmatch(line)])
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            if (title := _NUMBERED_TITLE.fullmatch(line)) and following[:1].isupper() and len(line.split()) < 8:
                found.append(Heading(line, 2 + title[1].count(".")))
            else:
                found.append(Paragraph(line))
    return found


def _unwrap(lines: list[str]) -> list[str]:
    """Joins a line to the one before it if that one was broken off."""
    width = max(map(len, lines), default=0)
    joined: list[list[str]] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        was_full = len(previous) + len(line.split()[0]) >= max(40, 0.8 * width)
        runs_on = (line[0].islower() or was_full) and not _FULL_STOP.search(previous)
        if previous and not _ITEM.match(line) and (runs_on or (was_full and width < 130)):
            joined[-1].append(line)
        else:
            joined.append([line])
    return [" ".join(parts) for parts in joined]
