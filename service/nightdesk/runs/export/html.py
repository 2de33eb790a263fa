"""One HTML file that loads nothing. A citation shows its quote on hover, and leads to its source."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

from nightdesk.runs.export.blocks import Block, Bullets, Code, Heading, Line, Paragraph, Sources, Span, Table, title_of

STYLE = Path(__file__).with_name("page.css").read_text()
POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def write(blocks: list[Block]) -> bytes:
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width"><meta name="referrer" content="no-referrer">'
        f"<title>{escape(title_of(blocks))}</title><style>{STYLE}</style></head>\n<body>\n{body(blocks)}\n</body></html>\n"
    ).encode()


def body(blocks: list[Block], is_served: bool = False) -> str:
    """On a served page, a citation leads to its stored source instead of to the list of sources."""
    return "\n".join(map(_Writer(is_served).block, blocks))


@dataclass
class _Writer:
    is_served: bool

    def block(self, block: Block) -> str:
        match block:
            case Heading(text, level):
                return f'<h{level} dir="auto">{escape(text)}</h{level}>'
            case Paragraph(line):
                return self._tag("p", line)
            case Code(text):
                return f"<pre>{escape(text)}</pre>"
            case Bullets(lines):
                return f"<ul>{''.join(self._tag('li', line) for line in lines)}</ul>"
            case Sources(lines):
                items = (self._tag("li", line, f' id="source-{number}"') for number, line in enumerate(lines, 1))
                return f'<ol class="sources">{"".join(items)}</ol>'
            case Table(columns, rows):
                header = "".join(self._tag("th", [Span(column)]) for column in columns)
                cells = "".join(f"<tr>{''.join(self._tag('td', cell) for cell in row)}</tr>" for row in rows)
                return f"<table><thead><tr>{header}</tr></thead><tbody>{cells}</tbody></table>"

    def _tag(self, name: str, line: Line, attributes: str = "") -> str:
        return f'<{name}{attributes} dir="auto">{"".join(map(self._span, line))}</{name}>'

    def _span(self, span: Span) -> str:
        text, stored = escape(span.text), escape(span.stored) * self.is_served
        if span.cites:
            target = stored or f"#source-{span.cites}"
            return f'<a class="cite" href="{target}" title="{escape(span.quote)}">{text}</a>'
        if stored or span.link:
            return f'<a href="{stored or escape(span.link)}">{text}</a>'
        return {"": text, "bold": f"<strong>{text}</strong>", "italic": f"<em>{text}</em>"}[span.style]
