"""PDF: each page's text in reading order, with its tables, and without its running header and footer."""

import io
import re
from collections import Counter
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.archive import PROTECTED
from nightdesk.sources.formats.parsed import Parsed
from nightdesk.sources.formats.pdf_layout import Line, RuledTable, lines_of, page_blocks
from nightdesk_memory.layout import Block, Page

MOST_PAGES = 10_000
MARGIN = 0.12  # of a page's height, where a header or footer may be
FEWEST_RULES = 5  # drawn paths; with fewer, a page is not searched for ruled tables
OCR_PIXELS = 3000  # along the longer side


def read(data: bytes) -> Parsed:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise Unreadable(PROTECTED if is_locked else "The file is damaged or is not a PDF.") from None
    with closing(document):
        if len(document) > MOST_PAGES:
            raise Unreadable(f"The PDF has more than {MOST_PAGES:,} pages. Split it.")
        pages = [_read_page(page) for page in document]
        running = _running_lines(pages)
        sizes = Counter[int]()
        for line in (line for lines, _, _ in pages for line in lines):
            sizes[line.size] += len(line.text)
        body_size = max(sizes, key=sizes.__getitem__, default=0)
        title = document.get_metadata_value("Title")
        parsed, ruled = Parsed([], "" if re.search(r"(?i)^untitled|\.\w{3,4}$", title) else title), _RuledTables(data)
        for number, (lines, _, paths) in enumerate(pages):
            parsed.blocks.append(Page(f"p. {number + 1}"))
            body = [line for line in lines if id(line) not in running] or lines
            if sum(len(line.text) for line in lines) < 20 and (scanned := _scanned(document[number], number, parsed)):
                parsed.blocks += scanned
            else:
                parsed.blocks += page_blocks(
                    body, ruled.on(number) if paths >= FEWEST_RULES and body else [], body_size
                )
    return parsed


def _read_page(page: pypdfium2.PdfPage) -> tuple[list[Line], list[Line], int]:
    """Its lines, those of them that stand apart at its top or bottom, and how many paths it draws."""
    with closing(page), closing(page.get_textpage()) as text:
        lines, (_, bottom, _, top) = lines_of(text), page.get_mediabox()
        paths = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_PATH]))
    edge, outer = MARGIN * (top - bottom), []
    downwards = sorted(lines, key=lambda line: -line.top)
    for ordered in (downwards, downwards[::-1]):
        for count in (3, 2, 1):
            group, inner = ordered[:count], ordered[count : count + 1]
            is_apart = all(abs(line.top - group[-1].top) > 1.8 * line.height for line in inner)
            if is_apart and all(not bottom + edge < line.top < top - edge for line in group):
                outer += group
                break
    return lines, outer, paths


def _running_lines(pages: list[tuple[list[Line], list[Line], int]]) -> set[int]:
    """Lines at the edge that recur on other pages, alike but for a number that counts the pages."""

    def forms(line: Line, page: int) -> set[tuple[str, int]]:
        numbers = re.finditer(r"\b\d{1,5}\b", line.text)
        return {(line.text, 0), *((line.text[: n.start()] + line.text[n.end() :], int(n[0]) - page) for n in numbers)}

    outer = [(line, forms(line, number)) for number, (_, lines, _) in enumerate(pages) for line in set(lines)]
    counts = Counter(form for _, found in outer for form in found)
    return {
        id(line)
        for line, found in outer
        if re.fullmatch(r"(?i)\W*(?:page )?\d{1,4}(?: (?:of|/) \d+)?\W*", line.text)
        or any(counts[form] >= min(3, max(len(pages), 2)) and form[1] < 1000 for form in found)
    }


def _scanned(page: pypdfium2.PdfPage, number: int, parsed: Parsed) -> list[Block]:
    from nightdesk.sources.formats.ocr import recognise

    if next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None) is None:
        return []
    try:
        return recognise(page.render(scale=OCR_PIXELS / max(page.get_size()), grayscale=True).to_pil())
    except Unreadable as error:
        parsed.skipped.append(f"p. {number + 1}: {error}")
        return []


class _RuledTables:
    """pdfplumber is thirty times slower than PDFium, so it sees only the pages that draw lines."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._document: Any = None

    def on(self, number: int) -> list[RuledTable]:
        import pdfplumber
        from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

        try:
            self._document = self._document or pdfplumber.open(io.BytesIO(self._data))
            with closing(self._document.pages[number]) as page:
                found = [(table.bbox, table.extract()) for table in page.find_tables()] if not page.rotation else []
        except MalformedPDFException, PdfminerException, IndexError:
            return []
        return [
            RuledTable(
                left, page.height - bottom, right, page.height - top, [[cell or "" for cell in row] for row in rows]
            )
            for (left, top, right, bottom), rows in found
            if len(rows) > 1 and sum(sum(map(bool, row)) > 1 for row in rows) > len(rows) / 2
        ]
