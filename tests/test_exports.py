import io

import docx
import lxml.html
import pypdfium2
import pytest
from conftest import EXAMPLES, cli
from servers import page

HOSTILE = '<script>alert(1)</script> #panic("x") *bold* | [a](b) $x$'
SCRIPTS = "电池的保修期 Гарантия 보증"


def test_each_format_keeps_the_text_as_text_and_links_its_citations(start, engine, site):
    body = f"<p>Tarnwick Marina has 340 berths, signed {HOSTILE.replace('<', '&lt;')} and {SCRIPTS}.</p>"
    site.pages["/marina"] = page("Tarnwick Marina berths", body)
    api = start()
    run = api.run("Report on Tarnwick Marina, covering berths", "report")

    def export(kind):
        return api.get(f"/v1/runs/{run['id']}/export", params={"format": kind}).raise_for_status().content

    assert export("md").decode().strip() == run["text"]

    tree = lxml.html.fromstring(export("html").decode())
    assert HOSTILE in tree.text_content() and SCRIPTS in tree.text_content()
    assert tree.xpath("//script | //link | //img") == []
    assert tree.get_element_by_id(tree.xpath("//a[@class='cite']/@href")[0][1:]).xpath("a/@href") == [
        f"{site.url}/marina"
    ]

    word = docx.Document(io.BytesIO(export("docx")))
    assert any(HOSTILE in paragraph.text and SCRIPTS in paragraph.text for paragraph in word.paragraphs)
    assert (
        word.element.xpath("//w:hyperlink/@w:anchor") == word.element.xpath("//w:bookmarkStart/@w:name") == ["source1"]
    )

    pdf = export("pdf")
    printed = "".join(pypdfium2.PdfDocument(pdf)[0].get_textpage().get_text_range().split())
    assert "".join(HOSTILE.split()) in printed and "".join(SCRIPTS.split()) in printed
    assert b"NotoSansCJK" in pdf and f"{site.url}/marina".encode() in pdf and b"/Dest" in pdf
    assert api.get(f"/v1/runs/{run['id']}/export?format=rtf").status_code == 422


@pytest.mark.usefixtures("encoders")
def test_the_command_line_saves_a_report_and_checks_a_file(tmp_path):
    done = cli("report", "Harbour Lane Cycles: warranty", "--in", EXAMPLES, "--out", tmp_path / "r.docx")
    assert done.returncode == 0 and "10 years" in str([p.text for p in docx.Document(tmp_path / "r.docx").paragraphs])
    (tmp_path / "flyer.txt").write_text("The frame warranty lasts 12 years.")
    assert " 0 agree" in cli("check", EXAMPLES / "handbook.md", "--in", EXAMPLES).stdout  # not with its own copy
    assert "1 conflict" in cli("check", tmp_path / "flyer.txt", "--in", EXAMPLES).stdout
