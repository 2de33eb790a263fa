"""Small files in each office format, made on the spot."""

import io
import zipfile
from datetime import date

import docx
import openpyxl
import pptx
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table", "draw")
)


def saved(document, *arguments):
    document.save(file := io.BytesIO(), *arguments)
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def word():
    document = docx.Document()
    document.add_heading("Mooring", 1)
    document.add_paragraph("Lines are checked weekly.")
    table = document.add_table(3, 2)
    for row, cells in zip(table.rows, [("Berth", "Fee"), ("North", "40"), ("South", "65")], strict=True):
        row.cells[0].text, row.cells[1].text = cells
    return saved(document)


def slides():
    deck = pptx.Presentation()
    for title, text in [("Welcome", "Harbour review"), ("Dredging", "It took eleven weeks.")]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    slide.notes_slide.notes_text_frame.text = "Mention the silt."
    return saved(deck)


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Fees"
    for row in [
        [],
        [None, "Harbour fees"],
        [None, "Quay", "Berth", "Fee", "Since"],
        [None, "North", "A", 40, date(2025, 3, 1)],
        [None, None, "B", 0.1 + 0.2, date(2025, 4, 1)],
        [],
        [None, "South", "C", 65, date(2025, 5, 1)],
        [],
        [None, "Boat", "Owner", "Length", "Built"],
        [None, "Gull", "Board", 12, 1990],
    ]:
        book.active.append(row)
    book.active.merge_cells("B4:B5")
    return saved(book)


def open_document(body):
    return zipped(
        {"content.xml": f"<office:document-content {ODF}><office:body>{body}</office:body></office:document-content>"}
    )


def epub():
    items = '<item id="b" href="two%20.xhtml"/><item id="a" href="one.xhtml"/>'
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
            "book/all.opf": f'<package><manifest>{items}</manifest><itemref idref="a"/><itemref idref="b"/></package>',
            "book/two .xhtml": "<h1>Later</h1><p>Then it rained.</p>",
            "book/one.xhtml": "<h1>Early</h1><p>First it was dry.</p>",
        }
    )


def picture(text):
    image = Image.new("L", (1400, 260), 255)
    ImageDraw.Draw(image).text((60, 90), text, font=ImageFont.load_default(56))
    return image


def new_pdf():
    document = FPDF()
    document.set_font("helvetica", size=11)
    return document


def pdf(*pages):
    """Each page is a text or a picture."""
    document = new_pdf()
    for page in pages:
        document.add_page()
        document.multi_cell(0, 6, page) if isinstance(page, str) else document.image(page, w=180)
    return bytes(document.output())
