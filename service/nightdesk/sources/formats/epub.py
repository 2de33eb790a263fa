"""EPUB: its chapters, in reading order."""

import posixpath
from urllib.parse import unquote

from lxml import etree

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import html
from nightdesk.sources.formats.archive import open_zip
from nightdesk.sources.formats.parsed import Parsed, decode


def read(data: bytes) -> Parsed:
    book, parser = open_zip(data), etree.XMLParser(resolve_entities=False)
    if "META-INF/rights.xml" in book.NameToInfo:
        raise Unreadable("The book is locked by digital rights management.")
    path = next(etree.fromstring(book.read("META-INF/container.xml"), parser).iter("{*}rootfile")).attrib["full-path"]
    package = etree.fromstring(book.read(path), parser)
    files = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    parsed = Parsed([], package.findtext(".//{*}title") or "")
    for chapter in package.iter("{*}itemref"):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(path), files[chapter.get("idref")]))
        parsed.blocks += html.fragment_blocks(decode(book.read(name)))
    return parsed
