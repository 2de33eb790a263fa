"""HTML: the main text that a visitor would see, with its headings, definitions and tables."""

import contextlib
import re
from datetime import date

import lxml.html
from dateutil import parser as date_parser
from lxml.html import HtmlElement

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.html_blocks import element_blocks
from nightdesk.sources.formats.main_text import drop_unseen, main_text
from nightdesk.sources.formats.parsed import Parsed, decode
from nightdesk_memory.layout import Block, Paragraph, Table, tidy

MOST_LINKS = 3000
BUSY_PAGE = 8  # scripts: beyond this a page is a portal with an article in it, not a document
_PUBLISHED = (
    "//meta[@property='article:published_time' or @itemprop='datePublished' or @name='date']/@content"
    " | //*[self::main or self::article]//time/@datetime"
)
_BYLINE = re.compile(r"(?:By|From|Published|Posted)\b.{,80}?\b((?:\d\d? [A-Z][a-z]+|[A-Z][a-z]+ \d\d?,) \d{4})")


def read(data: bytes) -> Parsed:
    page = _parse(decode(data))
    title = tidy(page.findtext(".//title") or "")
    scripts = len(page.findall(".//script"))
    published = _published(page)
    drop_unseen(page)
    links = {a.get("href", ""): tidy(a.text_content())[:100] for a in page.iterfind(".//a[@href]")}
    blocks = main_text(page, is_busy=scripts > BUSY_PAGE)
    prose = " ".join(block.text for block in blocks if isinstance(block, Paragraph))
    is_shell = len(prose) < 200 and re.search(r"(?i)javascript|^\W*(loading\W*)?$", prose)
    if scripts and is_shell and not any(isinstance(block, Table) for block in blocks):
        raise Unreadable("The page needs JavaScript to show its text.")
    return Parsed(blocks, title, published or _byline_date(blocks), dict(list(links.items())[:MOST_LINKS]))


def fragment_blocks(markup: str) -> list[Block]:
    """For HTML that is all content, such as a message or rendered Markdown."""
    page = _parse(markup)
    drop_unseen(page)
    return element_blocks(page)


def _parse(markup: str) -> HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    return lxml.html.document_fromstring(b"<meta>" + markup.encode(errors="replace"), parser)


def _byline_date(blocks: list[Block]) -> date | None:
    for block in blocks[:3]:
        if isinstance(block, Paragraph) and (byline := _BYLINE.fullmatch(block.text.strip())):
            with contextlib.suppress(ValueError, OverflowError):
                return date_parser.parse(byline[1]).date()
    return None


def _published(page: HtmlElement) -> date | None:
    """Only a date that the page marks as its own: a guess would let a footer's clock outrank real news."""
    for value in page.xpath(_PUBLISHED):
        try:
            return date.fromisoformat(value[:10])
        except ValueError:
            continue
    return None
