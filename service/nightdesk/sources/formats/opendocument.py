"""OpenDocument text and slides, whose XML is renamed into HTML."""

import copy

import lxml.html
from lxml import etree

from nightdesk.sources.formats.archive import open_zip
from nightdesk.sources.formats.html_blocks import element_blocks
from nightdesk.sources.formats.parsed import Parsed
from nightdesk_memory.layout import Block, Page

TAGS = {"p": "p", "list-item": "li", "table": "table", "table-row": "tr", "table-cell": "td", "line-break": "br"}
TAGS |= {"table-header-rows": "thead", "table-rows": "tbody", "note-body": "div"}
SPANS = {"number-columns-spanned": "colspan", "number-rows-spanned": "rowspan"}
LEFT_OUT = ["tracked-changes", "annotation", "covered-table-cell", "note-citation", "binary-data", "forms"]
MOST_REPEATS = 100


def read(data: bytes) -> Parsed:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(lxml.html.HtmlElement))
    body: lxml.html.HtmlElement = etree.fromstring(open_zip(data).read("content.xml"), parser).find("{*}body")  # type: ignore[assignment]
    etree.strip_elements(body, *(f"{{*}}{name}" for name in LEFT_OUT), with_tail=False)
    slides = body.findall("*/{*}page")
    for element in reversed(list(body.iter("{*}*"))):
        _rename(element)
    blocks: list[Block] = [] if slides else element_blocks(body)
    for number, slide in enumerate(slides, 1):
        blocks += [Page(f"slide {number}"), *element_blocks(slide)]
    return Parsed(blocks)


def _rename(element: lxml.html.HtmlElement) -> None:
    name = etree.QName(element).localname
    attributes = {etree.QName(key).localname: value for key, value in element.items()}
    element.tag = f"h{min(int(attributes.get('outline-level', 1)), 6)}" if name == "h" else TAGS.get(name, "span")
    if attributes.get("class") == "title":
        element.tag = "h2"
    if name in ("s", "tab"):
        element.text = " "
    element.attrib.update({span: attributes[key] for key, span in SPANS.items() if key in attributes})
    repeats = attributes.get("number-columns-repeated" if name == "table-cell" else "number-rows-repeated", 1)
    for _ in range(min(int(repeats), MOST_REPEATS) - 1):
        element.addnext(copy.deepcopy(element))
