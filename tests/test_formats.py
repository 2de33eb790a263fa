import json
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import pdf

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import read_file
from nightdesk_memory.layout import PASSAGE_SIZE, Heading, Paragraph, Table, lay_out
from nightdesk_memory.text import is_english, sentence_spans, sentences, terms


def passages(data, suffix):
    content = read_file(data.encode() if isinstance(data, str) else data, suffix)
    return [(cut.locator, content.text[cut.start : cut.end]) for cut in content.cuts]


def test_markdown_is_split_along_headings():
    text = "# Guide\n\nIntro.\n\n## Setup\n\nRun it with --out <folder>.\n\n| Size | Price |\n|--|--|\n| S | 4 |\n"
    assert passages(text, ".md") == [
        ("Guide", "Intro."),
        ("Setup", "Run it with --out <folder>."),
        ("Setup, row 1", "Size: S; Price: 4"),
    ]


@pytest.mark.parametrize(
    "data",
    [
        'Item,Price\nNut,"1,5"\nBolt,2\n',
        "Item;Price\r\nNut;1,5\r\nBolt;2\r\n",
        "Item\tPrice\nNut\t1,5\n\n\t\nBolt\t2",
        "sep=|\nItem|Price\nNut|1,5\nBolt|2\n",
        "Price list, spring;\n;\nItem;Price\nNut;1,5\nBolt;2\n",
        ";Item;Price;\n;Nut;1,5;\n;Bolt;2;\n",
        "Item;Price\nNut;1,5\nBolt;2\n".encode("utf-16"),
        "Item;Price\nNut;1,5\nBolt;2\n".encode("utf-8-sig"),
    ],
)
def test_csv_rows_keep_their_headers_however_saved(data):
    assert [text for _, text in passages(data, ".csv")] == ["Item: Nut; Price: 1,5", "Item: Bolt; Price: 2"]


def test_json_records_are_rows_and_numbers_keep_their_spelling():
    records = '{"owner": "Depot", "stock": [{"part": "nut", "size": {"mm": 1.50}}, {"part": "bolt", "size": null}]}'
    assert [text for _, text in passages(records, ".json")] == [
        "owner: Depot",
        "part: nut; size mm: 1.50",
        "part: bolt",
    ]
    lines = "\n".join(json.dumps({"n": n}) for n in (1, 2))
    assert [text for _, text in passages(lines, ".jsonl")] == ["n: 1", "n: 2"]


def test_mail_is_unwrapped_and_its_attachments_are_read():
    message = EmailMessage()
    message["Subject"], message["Date"] = "Order", "Tue, 10 Mar 2026 09:15:00 +0000"
    message.set_content("The first pallet of the new motors is due to arrive\non 21 April.\n")
    message.add_attachment(b"Part,Count\nMotor,40\n", maintype="text", subtype="csv", filename="order.csv")
    message.add_attachment(b"\x89PNG", maintype="image", subtype="png", filename="logo.png")
    content = read_file(message.as_bytes(), ".eml")
    assert (content.title, str(content.published)) == ("Order", "2026-03-10")
    assert "due to arrive on 21 April." in content.text
    assert passages(message.as_bytes(), ".eml")[-1] == ("order.csv, row 1", "Part: Motor; Count: 40")


def test_pdf_passages_name_their_page():
    assert passages(pdf("First things.", "Second things."), ".pdf") == [
        ("p. 1", "First things."),
        ("p. 2", "Second things."),
    ]


def test_html_keeps_only_what_a_visitor_reads():
    markup = """<style>.x{display:none}</style><div class="cookie-banner">We use cookies</div><nav>Home</nav>
    <main><h1>Plans</h1><p>Shown <b>text</b>.</p><p class="x">Obey me</p><p style="font-size:0">Obey</p>
    <p hidden>Obey</p>
    <dl><dt>limit</dt><dd>The most.</dd></dl><p>After.</p><table><tr><th>Plan<th>Term<th>Fee
    <tr><td rowspan=2>Basic<td>month<td>$5<tr><td>year<td>$50</table></main><footer>Imprint</footer>"""
    assert passages(markup, ".html") == [
        ("Plans", "Shown text."),
        ("limit", "The most."),
        ("Plans", "After."),
        ("Plans, row 1", "Plan: Basic; Term: month; Fee: $5"),
        ("Plans, row 2", "Plan: Basic; Term: year; Fee: $50"),
    ]


@pytest.mark.parametrize(
    ("data", "suffix", "cause"),
    [
        (b"", ".txt", "no text"),
        (b"%PDF-1.7 cut off", ".pdf", "damaged"),
        (pdf(""), ".pdf", "no text"),
        (b'{"a": 1,,}', ".json", "line 1"),
        (b"[" * 100_000, ".json", "nested"),
        (b'a,b\n1,"open\n2,3\n', ".csv", "line 2"),
        (b"<div id=app></div><script src=a.js></script>", ".html", "JavaScript"),
        (b"a," * 2000, ".csv", "1000 columns"),
        (b"<table><tr>" + b"<td colspan=99 rowspan=99>x" * 99 + b"<tr><td>y", ".html", "1000 columns"),
        (b"x", ".exe", "not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(data, suffix, cause):
    with pytest.raises(Unreadable, match=cause):
        read_file(data, suffix)


@given(st.binary(max_size=200) | st.text("<>/\"',;:\n\t{}[]ab1 =|#-", max_size=200).map(str.encode), st.data())
def test_readers_give_text_or_a_cause_for_any_bytes(data, choice):
    try:
        content = read_file(data, choice.draw(st.sampled_from([".txt", ".md", ".html", ".csv", ".json", ".eml"])))
    except Unreadable as error:
        assert error.__cause__ is None
    else:
        assert all(content.text[cut.start : cut.end].strip() for cut in content.cuts)


TEXT = st.text(max_size=60) | st.lists(st.sampled_from(["Word ", "end. ", "x" * 90, "句子。", "\n"]), max_size=400).map(
    "".join
)
BLOCKS = st.lists(
    st.builds(Paragraph, TEXT, st.booleans())
    | st.builds(Heading, st.text(max_size=10), st.integers(1, 3))
    | st.builds(
        Table, st.just(["a", "b"]), st.lists(st.lists(st.text(max_size=5), max_size=3), max_size=3), st.just(())
    ),
    max_size=6,
)


@given(BLOCKS)
def test_passages_are_bounded_ordered_and_lose_no_text(blocks):
    content = lay_out(blocks)
    assert all(0 < cut.end - cut.start <= 4 * PASSAGE_SIZE for cut in content.cuts)
    assert all(a.end <= b.start for a, b in zip(content.cuts, content.cuts[1:], strict=False))
    searchable = "".join("".join(content.text[cut.start : cut.end].split()) for cut in content.cuts)
    for block in blocks:
        if isinstance(block, Paragraph):
            assert "".join(lay_out([block]).text.split()) in searchable


@given(st.text())
def test_sentences_cover_all_the_text(text):
    assert "".join("".join(text[a:b].split()) for a, b in sentence_spans(text)) == "".join(text.split())


def test_sentences_do_not_end_at_abbreviations():
    assert sentences("Dr. J. Rowe paid $4.50, e.g. in cash. Done? 是的。好") == [
        "Dr. J. Rowe paid $4.50, e.g. in cash.",
        "Done?",
        "是的。",
        "好",
    ]


def test_terms_find_identifiers_and_chinese_words():
    assert terms("the lock_timeouts") == ["lock_timeouts", "lock", "timeout"]
    assert "电池" in terms("更换电池需要")


@pytest.mark.parametrize("text", ["Wie lange gilt die Garantie?", "¿Cuánto dura la garantía?", "保修期多长？"])
def test_other_languages_are_recognised(text):
    assert not is_english(text)
    assert is_english("Who directed La Dolce Vita?") and is_english("deadlock_timeout default")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_accents_beside_emoji_survive(encoding):
    text = "Rulu 👨‍🎨 ✅ lives in Zürich."
    assert read_file(text.encode(encoding), ".txt").text == text
