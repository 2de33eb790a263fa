"""Reads the bytes of a file or page into text, passages and tables."""

import logging
from collections.abc import Callable
from pathlib import PurePosixPath

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import html, mail, markdown, pdf, plain, records, tables
from nightdesk.sources.formats.parsed import Parsed
from nightdesk_memory.layout import Content, lay_out
from nightdesk_memory.passage import MOST_PASSAGES

log = logging.getLogger(__name__)
LARGEST_FILE = 100 * 2**20
DEEPEST_ATTACHMENT = 3
READERS: dict[str, Callable[[bytes], Parsed]] = {
    **dict.fromkeys([".txt", ".text", ".rst", ".log"], plain.read),
    **dict.fromkeys([".md", ".markdown"], markdown.read),
    **dict.fromkeys([".html", ".htm", ".xhtml"], html.read),
    **dict.fromkeys([".csv", ".tsv"], tables.read),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], records.read),
    ".pdf": pdf.read,
    ".eml": mail.read,
}


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read_file(data: bytes, suffix: str, title: str = "") -> Content:
    if len(data) > LARGEST_FILE:
        raise Unreadable(f"The file is larger than the limit of {LARGEST_FILE // 2**20} MB.")
    parsed = _parse(data, suffix, 0)
    try:
        content = lay_out(parsed.blocks, title or parsed.title)
    except OverflowError as error:
        raise Unreadable(str(error)) from None
    if not content.cuts:
        raise Unreadable("The file holds no text.")
    if len(content.cuts) >= MOST_PASSAGES:
        raise Unreadable(f"The file has more than {MOST_PASSAGES:,} rows or passages. Split it.")
    content.published, content.links = parsed.published, parsed.links
    return content


def _parse(data: bytes, suffix: str, depth: int) -> Parsed:
    if suffix not in READERS:
        raise Unreadable(f"Files of type '{suffix}' are not supported. These are: {', '.join(sorted(READERS))}.")
    try:
        parsed = READERS[suffix](data)
    except RecursionError:
        raise Unreadable("The file is nested too deeply.") from None
    except Unreadable:
        raise
    except Exception as error:  # whatever a parser makes of a damaged file, that file fails alone
        log.exception("A %s file could not be parsed", suffix)
        raise Unreadable(f"The file is damaged, or is not a {suffix} file ({type(error).__name__}).") from error
    for name, attachment in parsed.attachments if depth < DEEPEST_ATTACHMENT else []:
        try:
            parsed.attach(name, _parse(attachment, suffix_of(name), depth + 1))
        except Unreadable:
            continue  # a logo or a signature must not cost the message its text
    return parsed
