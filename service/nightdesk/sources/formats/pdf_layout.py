"""From where a PDF page's words stand to its headings, paragraphs, columns and tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from nightdesk.sources.formats import plain
from nightdesk.sources.formats.tables import grid_blocks, is_figure
from nightdesk_memory.layout import REFERENCES, Block, Heading, Paragraph, Table

GAP = 1.1  # line heights between two words, from which on they are in different columns
_MARKER = re.compile(r"\W{1,2}|\(?\w{1,2}[.)]|\d+(?:\.\d+)+\.?|\[\d+\]")


@dataclass
class Piece:
    text: str
    left: float
    right: float


@dataclass(eq=False)
class Line:
    pieces: list[Piece]
    top: float
    height: float

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def size(self) -> int:
        return round(self.height)


class RuledTable(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float
    rows: list[list[str]]

    def holds(self, line: Line) -> bool:
        return self.bottom < line.top - line.height / 2 < self.top and self.left - 2 < line.pieces[0].left < self.right


def lines_of(page: pypdfium2.PdfTextPage) -> list[Line]:
    """In the order that they are drawn, which is mostly the order to read them in."""
    text = page.get_text_range()
    if len(text) != page.count_chars():
        text = "".join(chr(min(raw.FPDFText_GetUnicode(page, place), 0x10FFFF)) for place in range(page.count_chars()))
    lines: list[Line] = []
    for word in re.finditer(r"(\s*)(\S+)", text):
        left, bottom, _, top = page.get_charbox(word.start(2), loose=True)
        piece = Piece(word[2], left, page.get_charbox(word.end() - 1, loose=True)[2])
        last = lines[-1] if lines else None
        is_level = last and abs(top - last.top) < last.height / 2 and left > last.pieces[-1].right
        if last is None or ("\n" in word[1] and not is_level):
            lines.append(Line([piece], top, top - bottom))
            continue
        before = last.pieces[-1]
        last.height = min(last.height, top - bottom) if len(word[2]) > 2 and top > bottom else last.height
        if is_level and left - before.right > GAP * last.height and not _MARKER.fullmatch(last.text):
            last.pieces.append(piece)
        else:
            before.text, before.right = f"{before.text} {piece.text}", max(before.right, piece.right)
    return lines


def page_blocks(lines: Sequence[Line], tables: Sequence[RuledTable], body_size: int) -> list[Block]:
    blocks: list[Block] = []
    loose: list[Line] = []
    waiting = list(tables)
    for line in lines:
        table = next((table for table in tables if table.holds(line)), None)
        if table is None:
            loose.append(line)
        elif table in waiting:
            blocks += [*_unruled(loose, body_size), *grid_blocks(table.rows, title_level=6)]
            waiting.remove(table)
            loose = []
    return [*blocks, *_unruled(loose, body_size)]


def _unruled(lines: Sequence[Line], body_size: int) -> Iterator[Block]:
    """Lines that have gaps at the same places are columns of prose, or a table."""
    running: list[Line] = []
    place = 0
    while place < len(lines):
        columns = _aligned(lines[place:])
        height = len(columns[0]) if columns else 0
        filled = [[piece for piece in column if piece] for column in columns]
        if height < 3 or min(map(len, filled)) < 2:
            running.append(lines[place])
            place += 1
            continue
        yield from _prose(running, body_size)
        if all(median(len(piece.text.split()) for piece in column) >= 4 for column in filled):
            for column in columns:
                own = [Line([p], line.top, line.height) for p, line in zip(column, lines[place:], strict=False) if p]
                yield from _prose(own, body_size)
        else:
            rows = [[piece.text if piece else "" for piece in row] for row in zip(*columns, strict=True)]
            while sum(map(bool, rows[-1])) < 2:
                rows.pop()
            yield from _table(rows)
            height = len(rows)
        running, place = [], place + height
    yield from _prose(running, body_size)


def _aligned(lines: Sequence[Line]) -> list[list[Piece | None]]:
    """The columns that the first line opens, for as long as each piece stays in one of them."""
    spans = [(piece.left, piece.right) for piece in lines[0].pieces]
    rows: list[list[Piece | None]] = []
    for before, line in zip([lines[0], *lines], lines if len(spans) > 1 else [], strict=False):
        homes = [
            [i for i, (left, right) in enumerate(spans) if piece.left < right and left < piece.right]
            for piece in line.pieces
        ]
        if any(len(home) != 1 for home in homes) or len({home[0] for home in homes}) < len(homes):
            break
        if not 0 <= before.top - line.top < 4 * line.height:
            break
        rows.append([None] * len(spans))
        for (home,), piece in zip(homes, line.pieces, strict=True):
            rows[-1][home] = piece
            spans[home] = min(spans[home][0], piece.left), max(spans[home][1], piece.right)
    return [list(column) for column in zip(*rows, strict=True)]


def _table(rows: list[list[str]]) -> list[Block]:
    """Two columns without a header are labels and their values."""
    has_header = not is_figure(rows[0][1]) and all(is_figure(row[1]) for row in rows[1:3])
    if any(is_figure(cell) and not re.match(r"(?:19|20)\d\d\b", cell) for cell in rows[0]) and len(rows[0]) > 2:
        return [Table([""], rows)]
    if len(rows[0]) == 2 and not has_header:
        return [Paragraph("\n".join(": ".join(cell.rstrip(":") for cell in row if cell) for row in rows))]
    return grid_blocks(rows, title_level=6)


def _with_whole_headings(lines: Sequence[Line], body_size: int) -> list[Line]:
    """A heading that fills its line may go on in the next."""
    joined: list[Line] = []
    for before, line in zip([None, *lines], lines, strict=False):
        if (
            before
            and before.size == line.size >= 1.18 * body_size
            and 0 < before.top - line.top < 1.7 * line.size
            and len(before.text) > max(35, len(line.text))
            and len(joined[-1].text + line.text) < 89
            and not line.text[0].isdigit()
        ):
            joined[-1] = replace(joined[-1], pieces=[*joined[-1].pieces, *line.pieces])
        else:
            joined.append(line)
    return joined


def _prose(lines: Sequence[Line], body_size: int) -> Iterator[Block]:
    steps = [upper.top - lower.top for upper, lower in pairwise(lines) if upper.top > lower.top]
    leading, text = min(median(steps), 2 * body_size) if steps else 0, ""
    lines = _with_whole_headings(lines, body_size)
    for before, line in zip([None, *lines], lines, strict=False):
        is_large = line.size >= 1.18 * body_size and len(line.text) < 90 and not line.text.endswith((".", ","))
        if (is_large and re.search(r"\w\w", line.text)) or REFERENCES.fullmatch(line.text):
            yield from plain.blocks(text)
            number = re.match(r"\d+((?:\.\d+)+)\.?\s", line.text)  # says more than its size about what it is under
            yield Heading(line.text, 2 + number[1].count(".") if number else 2 if line.size >= 1.4 * body_size else 3)
            text = ""
        else:
            is_spaced = before and before.top - line.top > 1.35 * leading and before.text.endswith(tuple(".:!?。"))
            text += ("\n\n" if is_spaced else "\n") + line.text
    yield from plain.blocks(text)
