"""Markdown, in which a source's text stays text."""

import re

from nightdesk.runs.export.blocks import Block, Bullets, Code, Heading, Line, Paragraph, Sources, Span, Table

_MARKUP = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape(text: str) -> str:
    text = _MARKUP.sub(lambda sign: f"\\{sign[0]}", re.sub(r"\s+", " ", _CONTROL.sub("", text)))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)


def write(blocks: list[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(line):
            return _line(line)
        case Code(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}\n{_CONTROL.sub('', text)}\n{fence}"
        case Bullets(lines):
            return "\n".join(f"- {_line(line)}" for line in lines)
        case Sources(lines):
            return "\n".join(f"{number}. {_line(line)}" for number, line in enumerate(lines, 1))
        case Table(columns, rows):
            cells = [list(map(escape, columns)), ["---"] * len(columns), *(list(map(_line, row)) for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _line(line: Line) -> str:
    return "".join(map(_span, line)).strip()


def _span(span: Span) -> str:
    if span.cites:
        return span.text
    if span.link:
        return f"[{escape(span.text)}]({span.link})"
    mark = {"": "", "bold": "**", "italic": "*"}[span.style]
    return f"{mark}{escape(span.text.rstrip())}{mark}{' ' * span.text.endswith(' ')}"
