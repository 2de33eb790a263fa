"""Markdown, read by way of HTML."""

import re

from lxml.html.defs import tags
from markdown_it import MarkdownIt

from nightdesk.sources.formats import html
from nightdesk.sources.formats.parsed import Parsed, decode

_FRONT_MATTER = re.compile(r"\A---\n(\w[\w-]*:.*?)\n---\n", re.DOTALL)
_TAG = re.compile(r"<(/?([\w-]+))")


def read(data: bytes) -> Parsed:
    text = _FRONT_MATTER.sub(r"```\n\1\n```\n", decode(data))
    markup = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    # What only looks like a tag, as in "--out <folder>", is text.
    markup = _TAG.sub(lambda tag: tag[0] if tag[2].lower() in tags else f"&lt;{tag[1]}", markup)
    return Parsed(html.fragment_blocks(markup))
