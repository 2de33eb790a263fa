import textwrap

import openpyxl
import pytest
import samples
import xlwt
from samples import zipped
from test_formats import passages

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import read_file

CELL = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
ROWS = "".join(
    f"<table:table-row>{''.join(map(CELL.format, row))}</table:table-row>"
    for row in [("Berth", "Fee"), ("North", "40"), ("South", "65")]
)
MOORING = [
    ("Mooring", "Lines are checked weekly."),
    ("Mooring, row 1", "Berth: North; Fee: 40"),
    ("Mooring, row 2", "Berth: South; Fee: 65"),
]


def test_word_and_opendocument_text_cite_the_heading_and_row():
    assert passages(samples.word(), ".docx") == MOORING
    text = "<text:h>Mooring</text:h><text:p>Lines are<text:s/>checked weekly."
    text += "<office:annotation>No</office:annotation></text:p>"
    assert (
        passages(samples.open_document(f"<office:text>{text}<table:table>{ROWS}</table:table></office:text>"), ".odt")
        == MOORING
    )


def test_slides_cite_their_number():
    assert passages(samples.slides(), ".pptx")[-1] == ("slide 2", "It took eleven weeks.\n\nMention the silt.")
    pages = "".join(f"<draw:page><text:p>{text}</text:p></draw:page>" for text in ("One.", "Two."))
    deck = samples.open_document(f"<office:presentation>{pages}</office:presentation>")
    assert passages(deck, ".odp") == [("slide 1", "One."), ("slide 2", "Two.")]


def test_a_sheet_cites_its_own_row_numbers_and_keeps_its_tables_apart():
    assert passages(samples.workbook(), ".xlsx") == [
        ("sheet Fees, row 4", "Quay: North; Berth: A; Fee: 40; Since: 2025-03-01"),
        ("sheet Fees, row 5", "Quay: North; Berth: B; Fee: 0.3; Since: 2025-04-01"),
        ("sheet Fees, row 7", "Quay: South; Berth: C; Fee: 65; Since: 2025-05-01"),
        ("sheet Fees, row 10", "Boat: Gull; Owner: Board; Length: 12; Built: 1990"),
    ]


def test_books_and_rich_text():
    assert passages(samples.epub(), ".epub") == [("Early", "First it was dry."), ("Later", "Then it rained.")]
    assert passages(rb"{\rtf1\ansi\ansicpg1252 Caf\'e9 {\b opens} at \u8364?5.\par}", ".rtf") == [
        ("", "Café opens at €5.")
    ]


def test_an_archive_is_read_member_by_member_and_names_what_it_left_out():
    inner = zipped({"deck.pptx": samples.slides()})
    files = {"a/rules.docx": samples.word(), "more.zip": inner, "bad.pdf": "no", "x.exe": "", "__MACOSX/._a.txt": "\0"}
    content = read_file(zipped(files), ".zip")
    assert {"a/rules.docx, Mooring, row 1", "more.zip, deck.pptx, slide 2"} < {cut.locator for cut in content.cuts}
    assert [part.partition(":")[0] for part in content.skipped] == ["bad.pdf", "x.exe"]


def test_archives_past_the_limits_are_refused():
    nested = zipped({"note.txt": "Deep."})
    for _ in range(5):
        nested = zipped({"inner.zip": nested})
    with pytest.raises(Unreadable, match="deep"):
        read_file(nested, ".zip")
    with pytest.raises(Unreadable, match="10,000 files"):
        read_file(zipped({"inner.zip": zipped({f"{n}.txt": "" for n in range(10_001)})}), ".zip")


def test_protected_and_damaged_files_name_the_cause():
    locked = samples.new_pdf()
    locked.add_page()
    locked.set_encryption(owner_password="a", user_password="b")
    office = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
    for data, suffix in [(bytes(locked.output()), ".pdf"), (office, ".docx"), (office, ".xlsx")]:
        with pytest.raises(Unreadable, match="password"):
            read_file(data, suffix)
    for suffix in (".docx", ".pptx", ".xlsx", ".odt", ".epub", ".msg", ".zip", ".rtf", ".png"):
        with pytest.raises(Unreadable, match="damaged"):
            read_file(samples.word()[:900], suffix)


def test_a_pdf_is_read_by_column_with_its_tables_and_without_running_lines():
    left = "The harbour was dredged in the spring, and the work took eleven weeks longer than the council had planned."
    right = "The new ferry carries ninety cars and was built in a yard on the other side of the estuary last year."
    document = samples.new_pdf()
    for number, borders in enumerate([None, "ALL", "NONE"], 1):
        document.add_page()
        document.text(15, 10, "Harbour Board annual review")
        document.text(100, 288, f"Review, page {number + 10}")
        document.set_y(40)
        for row, pair in enumerate(zip(*(textwrap.wrap(text, 40) for text in (left, right)), strict=True)):
            for x, words in zip((15, 110), pair, strict=True) if not borders else []:
                document.text(x, 40 + 5.5 * row, words)
        if borders:
            with document.table(borders_layout=borders, text_align="LEFT") as table:
                for row in [["Berth", "Length", "Fee"], ["North quay", "12 m", "$40"], ["Pontoon", "", "$25"]]:
                    table.row(row)
    rows = ["Berth: North quay; Length: 12 m; Fee: $40", "Berth: Pontoon; Fee: $25"]
    assert passages(bytes(document.output()), ".pdf") == [
        ("p. 1", f"{left}\n\n{right}"),
        *((f"p. {page}, row {number}", row) for page in (2, 3) for number, row in enumerate(rows, 1)),
    ]


def test_pages_that_differ_only_in_their_figures_keep_them():
    text = read_file(samples.pdf(*(f"Invoice {n} totals {7 * n}\n\n\nPaid." for n in (1, 5, 9))), ".pdf").text
    assert text.count("Invoice") == 3


def test_scans_are_read_by_tesseract_or_say_that_it_is_missing(monkeypatch):
    scan = samples.picture("The gate opens at seven")
    assert passages(samples.saved(scan, "PNG"), ".png") == [("p. 1", "The gate opens at seven")]
    assert passages(samples.pdf("Cover.", scan), ".pdf")[1] == ("p. 2", "The gate opens at seven")
    monkeypatch.setenv("PATH", "")
    assert "Tesseract" in read_file(samples.pdf("Cover.", scan), ".pdf").skipped[0]
    with pytest.raises(Unreadable, match="Tesseract"):
        read_file(samples.pdf(scan), ".pdf")


def test_a_reference_list_ranks_below_the_text_that_it_belongs_to(api):
    """Case 23."""
    works = "\n".join(
        f"[{n}] Marsh, A. How fast does silt settle in tidal harbours? J. Silt {n}, 20{n}." for n in range(10, 40)
    )
    api.upload({"paper.pdf": samples.pdf("In the harbour, silt settles at 4 cm a year.", f"References\n{works}")})
    hits = api.get("/v1/search", params={"q": "How fast does silt settle in tidal harbours?"}).json()["items"]
    assert [hit["locator"] for hit in hits[:2]] == ["p. 1", "p. 2"]
    (cited,) = api.run("How far does silt settle in a year?")["claims"][-1]["citations"]
    assert (cited["source"], cited["locator"]) == ("paper.pdf", "p. 1")


def test_a_pdf_s_wrapped_heading_is_one_and_its_contents_rank_low():
    document = samples.new_pdf()
    for heading, body in [
        ("Contents", "\n".join(f"Part {n} {'. ' * 20}{n}" for n in range(1, 5))),
        ("Looking after the harbour cranes and their\nlifting gear", "Grease the slewing ring every week. " * 30),
    ]:
        document.add_page()
        for size, text in ((18, heading), (10, body)):
            document.set_font_size(size)
            document.multi_cell(0, size / 2, text, new_x="LMARGIN")
    contents, chapter, *_ = read_file(bytes(document.output()), ".pdf").cuts
    assert contents.kind == "reference"
    assert chapter.heading == "Looking after the harbour cranes and their lifting gear"


def test_a_percentage_in_a_sheet_stays_one():
    book = openpyxl.Workbook()
    for place, row in enumerate([["Plan", "Discount", "Label"], ["Basic", 0.07, 7], ["Plus", 1, 0.5]], 3):
        for column, value in enumerate(row, 2):
            book.active.cell(place, column, value).number_format = ["General", "0.0%", '0"%"'][column - 2]
    text = read_file(samples.saved(book), ".xlsx").text
    assert "Discount: 7%; Label: 7" in text and "Discount: 100%; Label: 0.5" in text
    named = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    twice = '<table:table-cell table:number-columns-repeated="2" office:value-type="percentage" office:value="0.15"/>'
    rows = [named("Plan") + named("Now") + named("Then"), named("Basic") + twice]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = f'<table:table table:name="A">{table}</table:table>'
    body = f"<office:body><office:spreadsheet>{body}</office:spreadsheet></office:body>"
    files = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    files["content.xml"] = f"<office:document-content {spaces}>{body}</office:document-content>"
    assert "Now: 15%; Then: 15%" in read_file(samples.zipped(files), ".ods").text


def test_a_percentage_in_an_old_workbook_stays_one():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Plans")
    for place, row in enumerate([["Plan", "Discount", "Label"], ["Basic", 0.15, 7]], 2):
        for column, (value, shown) in enumerate(zip(row, ["General", "0%", '0"%"'], strict=True), 1):
            sheet.write(place, column, value, xlwt.easyxf(num_format_str=shown))
    assert "Discount: 15%; Label: 7" in read_file(samples.saved(book), ".xls").text


def test_notes_above_and_below_a_table_are_no_rows():
    lines = ["Our staff,,,,", "as,of,this,,spring", "by,,,,hand", "Name,Job,Age,Town,Since"]
    lines += [f"Person {name},clerk,4{n},Leeds,200{n}" for n, name in enumerate("ABCDE")] + [
        ",,kept by,the office,",
        "Source: payroll,,,,",
    ]
    (table,) = (content := read_file("\n".join(lines).encode(), ".csv")).tables
    assert (table["columns"][0], len(table["rows"])) == ("Name", 5) and "Source: payroll" in content.text


def test_a_label_stays_with_what_follows_it():
    filler = "These numbers are given out centrally and never change. " * 6
    content = read_file("\n\n".join(f"{n}00-{n}99:\n\nClass {n}. {filler}" for n in range(1, 6)).encode(), ".md")
    pieces = [content.text[cut.start : cut.end] for cut in content.cuts]
    assert len(pieces) > 2 and all(any(f"{n}99:\n\nClass {n}." in piece for piece in pieces) for n in range(1, 6))
