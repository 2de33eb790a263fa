"""What every reader returns."""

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
    attachments: list[tuple[str, bytes]] = field(default_factory=list)

    def attach(self, name: str, attachment: "Parsed") -> None:
        self.blocks += [Page(name), Heading(name, 0)]
        self.blocks += [Page(f"{name}, {b.label}") if isinstance(b, Page) else b for b in attachment.blocks]


def decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\0", "")
