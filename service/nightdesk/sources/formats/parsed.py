"""What every reader returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from bs4.dammit import UnicodeDammit

from nightdesk_memory.layout import Block, Heading, Page

MOST_COLUMNS = 1000


@dataclass
class Parsed:
    blocks: list[Block]
    title: str = ""
    published: date | None = None
    links: dict[str, str] = field(default_factory=dict)
    attachments: Iterable[tuple[str, bytes]] = ()
    skipped: list[str] = field(default_factory=list)  # parts that could not be read, each with the cause

    def attach(self, name: str, attachment: Parsed) -> None:
        self.blocks += [Page(name, is_file=True), Heading(name, 0)]
        self.blocks += [b._replace(label=f"{name}, {b.label}") if isinstance(b, Page) else b for b in attachment.blocks]
        self.skipped += [f"{name}, {part}" for part in attachment.skipped]


def decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\0", "")
