"""A Word document. A citation is a link to the bookmark at its source."""

import io
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, RGBColor

from nightdesk.runs.export.blocks import Block, Bullets, Code, Heading, Line, Paragraph, Sources, Span, Table, title_of

LINK_COLOUR = RGBColor(0x1D, 0x5A, 0xA6)


def write(blocks: list[Block]) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title_of(blocks)[:255], "nightdesk", ""
    document.sections[0].left_margin = document.sections[0].right_margin = Cm(2.2)
    for block in blocks:
        match block:
            case Heading(text, level):
                document.add_heading(text, level - 1)
            case Paragraph(line):
                _fill(document.add_paragraph(), line)
            case Code(text):
                document.add_paragraph().add_run(_printable(text)).font.name = "Courier New"
            case Bullets(lines):
                for line in lines:
                    _fill(document.add_paragraph(style="List Bullet"), line)
            case Sources(lines):
                for number, line in enumerate(lines, 1):
                    _fill(_bookmarked(document.add_paragraph(style="List Number"), number), line)
            case Table(columns, rows):
                table = document.add_table(0, len(columns), "Table Grid")
                for row in [[[Span(column, "bold")] for column in columns], *rows]:
                    for cell, line in zip(table.add_row().cells, row, strict=True):
                        _fill(cell.paragraphs[0], line)
                document.add_paragraph()
    document.save(file := io.BytesIO())
    return file.getvalue()


def _printable(text: str) -> str:
    return "".join(character for character in text if character.isprintable() or character in "\n\t\u200c\u200d")


def _bookmarked(paragraph: Any, number: int) -> Any:
    paragraph._p.append(OxmlElement("w:bookmarkStart", {qn("w:id"): str(number), qn("w:name"): f"source{number}"}))
    paragraph._p.append(OxmlElement("w:bookmarkEnd", {qn("w:id"): str(number)}))
    return paragraph


def _fill(paragraph: Any, line: Line) -> None:
    for span in line:
        run = paragraph.add_run(_printable(span.text))
        run.bold, run.italic = span.style == "bold", span.style == "italic"
        if span.cites:
            target = {qn("w:anchor"): f"source{span.cites}"}
        elif span.link:
            target = {qn("r:id"): paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)}
        else:
            continue
        run.font.color.rgb = LINK_COLOUR
        paragraph._p.append(link := OxmlElement("w:hyperlink", target))
        link.append(run._r)
