"""Reads the bytes of a file or page into text, passages and tables. The service does so through `sources.parsers`."""

import logging
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from nightdesk.errors import Unreadable
from nightdesk_memory.layout import MOST_PASSAGES, Content, lay_out

if TYPE_CHECKING:
    from nightdesk.sources.formats.parsed import Parsed

log = logging.getLogger(__name__)
LARGEST_FILE = 100 * 2**20
LARGEST_UNPACKED = 2**30  # an archive's files together, at all depths
MOST_MEMBERS = 10_000
DEEPEST_ATTACHMENT = 4
TEXT_READERS = {
    "plain": ".txt .text .rst .log .dat .ini .cfg .conf .toml .yaml .yml .xml",
    "markdown": ".md .markdown",
    "html": ".html .htm .xhtml",
    "tables": ".csv .tsv",
    "records": ".json .jsonl .ndjson",
    "mail": ".eml",
    "rtf": ".rtf",
}
BINARY_READERS = {
    "pdf": ".pdf",
    "word": ".docx .docm .dotx",
    "slides": ".pptx .pptm",
    "sheets": ".xlsx .xlsm .xlsb .xls .ods",
    "opendocument": ".odt .odp",
    "epub": ".epub",
    "outlook": ".msg",
    "archive": ".zip",
    "ocr": ".png .jpg .jpeg .tif .tiff .bmp .webp",
}
# Each suffix's module, which is imported when it is first needed.
READERS = {suffix: name for name, suffixes in (TEXT_READERS | BINARY_READERS).items() for suffix in suffixes.split()}


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def read_file(data: bytes, suffix: str, title: str = "") -> Content:
    if len(data) > LARGEST_FILE:
        raise Unreadable(f"The file is larger than the limit of {LARGEST_FILE // 2**20} MB.")
    parsed = _parse(data, suffix, 0, _Allowance())
    try:
        content = lay_out(parsed.blocks, title or parsed.title)
    except OverflowError as error:
        raise Unreadable(str(error)) from None
    if not content.cuts:
        raise Unreadable(" ".join(["The file holds no text.", *parsed.skipped[:3]]))
    if len(content.cuts) >= MOST_PASSAGES:
        raise Unreadable(f"The file has more than {MOST_PASSAGES:,} rows or passages. Split it.")
    content.published, content.links, content.skipped = parsed.published, parsed.links, parsed.skipped[:100]
    return content


@dataclass
class _Allowance:
    size: int = LARGEST_UNPACKED
    members: int = MOST_MEMBERS

    def spend(self, data: bytes) -> None:
        self.size, self.members = self.size - len(data), self.members - 1
        if self.size < 0 or self.members < 0:
            raise OverflowError(
                f"The file unpacks to more than {LARGEST_UNPACKED // 2**20:,} MB or {MOST_MEMBERS:,} files."
            )


def _parse(data: bytes, suffix: str, depth: int, allowance: _Allowance) -> Parsed:
    if suffix not in READERS:
        raise Unreadable(f"Files of type '{suffix}' are not supported. These are: {', '.join(sorted(READERS))}.")
    if depth > DEEPEST_ATTACHMENT:
        raise Unreadable(f"It lies more than {DEEPEST_ATTACHMENT} archives or messages deep.")
    try:
        parsed: Parsed = import_module(f"{__name__}.{READERS[suffix]}").read(data)
        for name, attachment in parsed.attachments:
            allowance.spend(attachment)
            _attach(parsed, name, attachment, depth, allowance)
    except OverflowError as error:
        if depth:
            raise
        raise Unreadable(str(error)) from None
    except RecursionError:
        raise Unreadable("The file is nested too deeply.") from None
    except Unreadable, MemoryError:
        raise
    except Exception as error:  # whatever a parser makes of a damaged file, that file fails alone
        log.debug("A %s file could not be parsed", suffix, exc_info=True)
        raise Unreadable(f"The file is damaged, or is not a {suffix} file ({type(error).__name__}).") from error
    if parsed.skipped and not parsed.blocks:
        raise Unreadable(" ".join(parsed.skipped[:3]))
    return parsed


def _attach(parsed: Parsed, name: str, data: bytes, depth: int, allowance: _Allowance) -> None:
    """One bad part must not cost the whole its text."""
    if suffix_of(name) not in READERS:
        parsed.skipped.append(f"{name}: Its type is not supported.")
        return
    try:
        parsed.attach(name, _parse(data, suffix_of(name), depth + 1, allowance))
    except Unreadable as error:
        parsed.skipped.append(f"{name}: {error}")
