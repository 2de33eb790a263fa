"""Turns an HTML tree into headings, paragraphs and tables."""

import re

from lxml.html import HtmlElement

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.parsed import MOST_COLUMNS
from nightdesk.sources.formats.tables import is_figure
from nightdesk_memory.layout import Block, Heading, Paragraph, Table, tidy
from nightdesk_memory.text import word_set

BLOCK_TAGS = word_set(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form
    h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table td th tr ul"""
)
HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
TERM_LEVEL = 7  # a definition list's term heads its definition
CALLOUTS = word_set("note tip important warning caution admonition")  # their titles open no section
WIDEST_SPAN = 100


def element_blocks(element: HtmlElement) -> list[Block]:
    walker = _Walker()
    walker.visit(element, TERM_LEVEL)
    walker.flush()
    return walker.blocks


class _Walker:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.inline: list[str] = []

    def flush(self) -> None:
        if text := "".join(self.inline).strip():
            self.blocks.append(Paragraph(text))
        self.inline = []

    def visit(self, element: HtmlElement, term_level: int) -> None:
        tag = str(element.tag)
        if tag in BLOCK_TAGS:
            self.flush()
        if tag in HEADING_LEVELS and CALLOUTS.isdisjoint(element.xpath("string(../@class)").split()):
            self.blocks.append(Heading(flat_text(element).rstrip("#¶ "), HEADING_LEVELS[tag]))
        elif tag == "dt":
            self._term(flat_text(element).rstrip("#¶ "), term_level)
        elif tag == "pre":
            self.blocks.append(Paragraph(element.text_content(), code=True))
        elif tag == "table" and (table := _data_table(element)):
            self.blocks += [*(Paragraph(flat_text(caption)) for caption in element.findall("caption")), table]
        else:
            self.inline.append("\n" if tag == "br" else (element.text or "").replace("\n", " "))
            for child in element:
                self.visit(child, term_level + (tag == "dd"))
                self.inline.append((child.tail or "").replace("\n", " "))
            if tag in BLOCK_TAGS:
                self.flush()
            if tag == "dl":  # what follows the list is not part of its last definition
                self.blocks.append(Heading("", term_level))

    def _term(self, text: str, level: int) -> None:
        last = self.blocks[-1] if self.blocks else None
        if isinstance(last, Heading) and last.level == level and last.text:
            self.blocks[-1] = Heading(f"{last.text}, {text}", level)
        else:
            self.blocks.append(Heading(text, level))


def flat_text(element: HtmlElement) -> str:
    return tidy(_spaced(element))


def _spaced(element: HtmlElement) -> str:
    text = (element.text or "") + "".join(_spaced(child) + (child.tail or "") for child in element)
    return f" {text} " if element.tag in BLOCK_TAGS or element.tag == "br" else text


def _data_table(table: HtmlElement) -> Table | Paragraph | None:
    """None for a table that only lays out a page; lines of "label: value" for a fact sheet."""
    rows = table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")
    if len(rows) < 2 or table.xpath("*//h1 | *//h2 | *//h3 | *//table[.//th]"):
        return None
    grid = _grid(rows)
    headers = 0
    while headers < len(rows) - 1 and (rows[headers].find("td") is None or rows[headers].getparent().tag == "thead"):
        headers += 1
    width = max(map(len, grid))
    if not headers and width > 2 and all(grid[0][1:]) and all(map(_could_be_a_header, grid[0])):
        headers = 1  # written with td, as exports from spreadsheets are
    if (
        not headers
        and width == 2
        and len(grid) > 2
        and [is_figure(row[-1]) for row in grid if row] == [False] + [True] * (len(grid) - 1)
    ):
        headers = 1
    if not headers and (width < 2 or any(len(cell) > 2000 for row in grid for cell in row)):
        return None
    if not headers and width == 2:
        return Paragraph("\n".join(": ".join(dict.fromkeys(c.rstrip(":") for c in row if c)) for row in grid))
    columns = [" ".join(dict.fromkeys(row[i] for row in grid[:headers] if i < len(row))).strip() for i in range(width)]
    return Table(columns if width > 1 else [""], grid[headers:])


def _could_be_a_header(cell: str) -> bool:
    return len(cell) < 40 and (not is_figure(cell) or bool(re.fullmatch(r"(?:19|20)\d\d", cell)))


def _grid(rows: list[HtmlElement]) -> list[list[str]]:
    """A cell that spans rows or columns is repeated in each."""
    cells: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.xpath("td | th"):
            while column in cells[number]:
                column += 1
            text, across = flat_text(cell), range(column, column + _span(cell, "colspan"))
            if across.stop > MOST_COLUMNS:
                raise Unreadable(f"A table has more than {MOST_COLUMNS} columns.")
            for covered in cells[number : number + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(across, text))
    return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in cells]


def _span(cell: HtmlElement, attribute: str) -> int:
    value = cell.get(attribute, "").strip()
    return min(max(int(value[:4]), 1), WIDEST_SPAN) if value.isdecimal() else 1
