"""From a file's headings, paragraphs and tables to the text that we store and the passages that we search."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple, TypedDict

from nightdesk_memory.text import UNSPACED, sentence_spans

LONGEST_LABEL = 80
PASSAGE_SIZE = 800  # characters; about 130 English words
LONGEST_TEXT = 300_000_000  # every row repeats its headers, so a small file can give much text
MOST_PASSAGES = 1 << 20  # in one version
PassageKind = Literal["prose", "row", "code", "reference"]
REFERENCES = re.compile(r"(?i)(?:[\dIVX]+\.? )?(?:references|bibliography|works cited|literature cited|literatur\w*)")
_WORK_CITED = re.compile(
    r"(?m)^(?:\[\d+\]|\d+\.)? ?[A-Z][\w-]+,? (?:[A-Z]\.|et al).*\b(?:19|20)\d\d\b|^\[\d+\] .*\b(?:19|20)\d\d\b"
)
_CONTENTS_LINE = re.compile(r"(?:\. ?){8}:? ?\d")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|"  # a terminal's colour codes
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff\ufffe\U000e0000-\U000e007f]"
)
_WIDE = re.compile(f"[{UNSPACED}]")


class Heading(NamedTuple):
    """Without text, it only ends the open section of its level."""

    text: str
    level: int


class Paragraph(NamedTuple):
    text: str
    code: bool = False


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    numbers: Sequence[int] = ()  # of the rows, if their source numbers them


class Page(NamedTuple):
    """What follows is on this page, or in this attachment."""

    label: str
    is_file: bool = False  # then its headings are the places in it


Block = Heading | Paragraph | Table | Page


class StoredTable(TypedDict):
    columns: list[str]
    rows: list[list[str]]
    spans: list[list[int]]  # where each row stands in the text
    numbers: list[int]


@dataclass
class Cut:
    start: int
    end: int
    kind: PassageKind
    heading: str
    locator: str
    opens_section: bool


@dataclass
class Content:
    title: str = ""
    text: str = ""
    cuts: list[Cut] = field(default_factory=list)
    tables: list[StoredTable] = field(default_factory=list)
    published: date | None = None
    links: dict[str, str] = field(default_factory=dict)  # address: its anchor text
    skipped: list[str] = field(default_factory=list)  # parts that could not be read, each with the cause


def tidy(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def lay_out(blocks: Iterable[Block], title: str = "") -> Content:
    blocks = list(blocks)
    writer = _Writer(tidy(title), _has_a_title(blocks))
    for block in blocks:
        writer.add(block)
    return writer.finish()


def _has_a_title(blocks: list[Block]) -> bool:
    """The first of several chapters is not what the others are about."""
    tops = [place for place, block in enumerate(blocks) if isinstance(block, Heading) and block.level == 1]
    is_paged = any(isinstance(block, Page) for block in blocks)
    return len(tops) < 2 or tops[1] == tops[0] + 1 or is_paged


class _Writer:
    def __init__(self, title: str, has_a_title: bool) -> None:
        self.content, self.has_a_title = Content(title[:300]), has_a_title
        self.parts: list[str] = []
        self.length = 0
        self.headings: list[Heading] = []
        self.page = Page("")
        self.new_section = True
        self.room = 0  # left in the last passage
        self.label: int | None = None  # where the last paragraph starts, if it only introduces the next
        self.bare_heading: tuple[int, int] | None = None

    def add(self, block: Block) -> None:
        if isinstance(block, Page):
            self.page, self.room = block, 0
        elif isinstance(block, Heading):
            self._heading(Heading(tidy(block.text), block.level))
        elif isinstance(block, Table):
            self._table(block)
        elif block.code:
            self._paragraph(_INVISIBLE.sub("", block.text).strip(), "code")
        else:
            self._paragraph("\n".join(filter(None, map(tidy, block.text.splitlines()))), "prose")

    def finish(self) -> Content:
        self._keep_bare_heading(0)
        self.content.text = text = "".join(self.parts)
        for cut in (cut for cut in self.content.cuts if cut.kind == "prose"):
            is_listed = REFERENCES.fullmatch(cut.heading.rpartition(" > ")[2])
            words = text[cut.start : cut.end]
            is_contents = "contents" in (cut.heading or self.content.title).lower() and _CONTENTS_LINE.search(words)
            is_a_list = is_contents or len(_WORK_CITED.findall(words)) > 2
            if is_a_list or (is_listed and re.search(r"\b(?:19|20)\d\d\b|(?i:doi)", words)):
                cut.kind = "reference"
        return self.content

    def _write(self, text: str, gap: str = "\n\n") -> int:
        gap = gap if self.parts else ""
        self.parts += [gap, text]
        self.length += len(gap) + len(text)
        if self.length > LONGEST_TEXT:
            raise OverflowError(f"The file gives more than {LONGEST_TEXT:,} characters of text. Split it.")
        return self.length - len(text)

    def _heading(self, heading: Heading) -> None:
        self._keep_bare_heading(heading.level)
        self.label = None
        self.headings = [h for h in self.headings if h.level < heading.level]
        self.new_section, self.room = bool(heading.text), 0
        if heading.text:
            self.bare_heading = (self._write(heading.text), self.length)
            self.headings.append(heading)
            is_title = self.has_a_title and not self.page.is_file and (heading.level == 1 or not self.content.cuts)
            self.content.title = self.content.title or heading.text[:300] * is_title

    def _keep_bare_heading(self, next_level: int) -> None:
        """A heading with nothing under it would otherwise be in no passage."""
        if self.bare_heading and self.headings[-1].level >= next_level:
            self._cut(*self.bare_heading, "prose")

    def _paragraph(self, text: str, kind: PassageKind) -> None:
        if not text:
            return
        label, offset = self.label, self._write(text)
        self.label = offset if kind == "prose" and text.endswith(":") and len(text) <= LONGEST_LABEL else None
        width = 3 if len(_WIDE.findall(text[:200])) * 3 > len(text[:200]) else 1
        if len(text) * width <= self.room and self.room > PASSAGE_SIZE / 3:
            self.content.cuts[-1].end = self.length
            self.room -= len(text) * width
            return
        first = len(self.content.cuts)
        for start, end in _pieces(text, PASSAGE_SIZE // width):
            self._cut(offset + start, offset + end, kind)
            self.room = PASSAGE_SIZE - (end - start) * width if kind == "prose" else 0
        if label is not None and kind == "prose":
            self._move_label(label, first)

    def _move_label(self, start: int, place: int) -> None:
        """A label belongs to what follows it, and would seem to be about the passage before."""
        before, own = self.content.cuts[place - 1 : place + 1]
        if before.start < start and own.start - before.end == 2 and before.locator == own.locator:
            before.end, own.start = start - 2, start

    def _table(self, table: Table) -> None:
        self.label = None
        stored = StoredTable(columns=[tidy(column) for column in table.columns], rows=[], spans=[], numbers=[])
        for place, row in enumerate(table.rows):
            cells = [tidy(cell) for cell in row]
            cells += [""] * (len(stored["columns"]) - len(cells))
            labels = stored["columns"] + [""] * len(cells)
            line = "; ".join(f"{a}: {b}" if a else b for a, b in zip(labels, cells, strict=False) if b)
            if line:
                offset = self._write(line, "\n" if stored["rows"] else "\n\n")
                stored["rows"].append(cells[: len(stored["columns"])])
                stored["spans"].append([offset, self.length])
                stored["numbers"].append(table.numbers[place] if table.numbers else len(stored["rows"]))
                for start, end in _pieces(line, 2 * PASSAGE_SIZE):
                    self._cut(offset + start, offset + end, "row", f"row {stored['numbers'][-1]}")
        if len(stored["columns"]) > 1 and stored["rows"]:
            self.content.tables.append(stored)
        elif not stored["rows"]:
            self._paragraph("; ".join(filter(None, stored["columns"])), "prose")
        self.room = 0

    def _repeats_title(self, heading: Heading) -> bool:
        title = self.content.title
        is_alike = bool(title) and (title in heading.text or heading.text in title)
        return heading.text == title or (heading.level == 1 and is_alike)

    def _cut(self, start: int, end: int, kind: PassageKind, row: str = "") -> None:
        path = [h.text[:150] for h in self.headings if not self._repeats_title(h)]
        section = self.headings[-1].text[:150] if self.headings else ""
        is_finer = not self.page.label or (self.page.is_file and self.headings[-1].level > 0)
        locator = ", ".join(filter(None, [self.page.label, section * is_finer, row]))
        self.content.cuts.append(Cut(start, end, kind, " > ".join(path[-2:]), locator, self.new_section))
        self.new_section, self.bare_heading = False, None


def _pieces(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Even pieces that end where sentences do; a sentence is cut only if it is far longer than a passage."""
    if len(text) <= size * 1.25:
        yield 0, len(text)
        return
    size = len(text) // -(-len(text) // size)
    opened = None
    for start, end in sentence_spans(text):
        opened = start if opened is None else opened
        while end - opened > 2 * size:
            space = text.rfind(" ", opened + size // 2, opened + size)
            stop = space if space > 0 else opened + size
            yield opened, stop
            opened = stop + (space > 0)
        if end - opened >= size * 0.85 or end == len(text):
            yield opened, end
            opened = None
