"""The parts of a document. Text in them is plain: each writer escapes it for its format."""

from typing import Literal, NamedTuple


class Span(NamedTuple):
    text: str
    style: Literal["", "bold", "italic"] = ""
    link: str = ""
    cites: int = 0  # the number of a source
    quote: str = ""  # its words
    stored: str = ""  # the path of the page that shows them in their source


Line = list[Span]


class Heading(NamedTuple):
    text: str
    level: int


class Paragraph(NamedTuple):
    line: Line


class Code(NamedTuple):
    text: str


class Bullets(NamedTuple):
    lines: list[Line]


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Line]]


class Sources(NamedTuple):
    lines: list[Line]  # numbered from 1


Block = Heading | Paragraph | Code | Bullets | Table | Sources


def title_of(blocks: list[Block]) -> str:
    return next((block.text for block in blocks if isinstance(block, Heading) and block.level == 1), "nightdesk")
