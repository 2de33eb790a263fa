"""PDF: the text of each page."""

import threading
from contextlib import closing

import pypdfium2

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import plain
from nightdesk.sources.formats.parsed import Parsed
from nightdesk_memory.layout import Block, Page

MOST_PAGES = 10_000
_pdfium = threading.Lock()  # PDFium is not thread-safe


def read(data: bytes) -> Parsed:
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MOST_PAGES:
                raise Unreadable(f"The PDF has more than {MOST_PAGES:,} pages. Split it.")
            title = document.get_metadata_value("Title")
            pages = [_page_text(page) for page in document]
    except pypdfium2.PdfiumError as error:
        cause = "is protected by a password" if "password" in str(error).lower() else "is damaged or is not a PDF"
        raise Unreadable(f"The file {cause}.") from None
    if not any(page.strip() for page in pages):
        raise Unreadable("The PDF has no text layer; it is probably a scan. Run it through OCR first.")
    blocks: list[Block] = []
    for number, text in enumerate(pages, 1):
        blocks += [Page(f"p. {number}"), *plain.blocks(text)]
    return Parsed(blocks, title)


def _page_text(page: pypdfium2.PdfPage) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        return str(text.get_text_range()).replace("\r\n", "\n")
