"""CSV and its relatives, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.parsed import MOST_COLUMNS, Parsed, decode
from nightdesk_memory.layout import Block, Heading, Paragraph, Table

SEPARATORS = "\t;|,"  # on a tie the rarer one wins: commas also occur inside numbers and names
Rows = dict[int, list[str]]  # by their numbers
csv.field_size_limit(2**24)


def read(data: bytes) -> Parsed:
    return Parsed(grid_blocks(read_grid(decode(data))))


def read_grid(text: str, separator: str = "") -> list[list[str]]:
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text = text[declared.end() :]
        separator = declared[1]
    separator = separator or max(SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise Unreadable(f"Line {reader.line_num} is not valid CSV: {error}.") from None
    last = rows[-1][-1] if rows and rows[-1] else ""
    if last.endswith("\n") and not text.rstrip().endswith('"'):
        raise Unreadable(f"A quotation mark opened on line {reader.line_num - last.count(chr(10)) + 1} is not closed.")
    return rows


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet keeps
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def is_figure(cell: str) -> bool:
    return bool(re.match(r"[^\w\s]{0,2} ?\d", cell))


def grid_blocks(grid: list[list[str]], first_row: int | None = None, title_level: int = 1) -> list[Block]:
    """Its tables, each after any title or note lines above its header. `first_row` numbers the rows as a sheet does."""
    rows = {number: [cell.strip() for cell in row] for number, row in enumerate(grid, first_row or 1)}
    rows = {number: row for number, row in rows.items() if any(row)}
    return [block for part in _parts(rows) for block in _table(part, first_row is not None, title_level)]


def _parts(rows: Rows) -> Iterator[Rows]:
    """After an empty row, another table starts where a column of figures gets a new name."""
    part: Rows = {}
    for number, row in rows.items():
        if len(part) > 2 and number - 1 not in rows:
            header = number + (sum(map(bool, row)) == 1)
            last, names, below = next(reversed(part.values())), rows.get(header, []), rows.get(header + 1, [])
            is_renamed = any(is_figure(old) and new for old, new in zip(last, names, strict=False))
            is_header = all(names[i] for i, cell in enumerate(below[: len(names)]) if cell and i) and not any(
                map(is_figure, names)
            )
            is_missing = any(re.fullmatch(r"(?i)n/?a|none|tb[dc]|unknown|null|\W+", name) for name in names)
            if (
                is_renamed
                and is_header
                and not is_missing
                and any(map(is_figure, below))
                and names not in part.values()
            ):
                yield part
                part = {}
        part[number] = row
    yield from [part] if part else []


def _table(numbered: Rows, keeps_numbers: bool, title_level: int) -> list[Block]:
    rows, numbers = list(numbered.values()), list(numbered)
    width = max(map(len, rows))
    used = (
        [column for column in range(width) if any(column < len(row) and row[column] for row in rows)]
        if width <= 16_384
        else range(width)
    )
    if len(used) > MOST_COLUMNS:
        raise Unreadable(f"The table has more than {MOST_COLUMNS} columns.")
    rows = [[row[column] if column < len(row) else "" for column in used] for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    is_full = [count >= min(usual, max(2, 0.6 * usual)) for count in filled]
    header, end = is_full.index(True), len(rows)
    later = next((place - 1 for place, row in enumerate(rows[:20]) if any(map(is_figure, row))), 0)
    if later > header and filled[later] > filled[header] and not all(is_full[header:later]):  # notes across the top
        header = later
    while end > header + 2 and not is_full[end - 1] and _is_a_note(rows[end - 1]):
        end -= 1
    above = [" ".join(filter(None, row)) for row in rows[:header]]
    below = [Paragraph(" ".join(filter(None, row))) for row in rows[end:]]
    body = [place for place in range(header + 1, end) if rows[place] != rows[header]]
    table = Table(rows[header], [rows[place] for place in body], [numbers[place] for place in body if keeps_numbers])
    return [*(Heading(line, title_level) for line in above[:1]), *map(Paragraph, above[1:]), table, *below]


def _is_a_note(row: list[str]) -> bool:
    """As opposed to a row that lacks most of its values."""
    is_prose = len(row[0].split()) > 6 or re.match(r"(?i)\*|(?:source|note)s?\b", row[0])
    return len(row) > 3 and ((bool(is_prose) and not any(row[1:])) or not (row[0] or any(map(is_figure, row))))


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows have the usual number of cells, if that is more than one."""
    rows = islice(csv.reader(io.StringIO(text[:200_000]), delimiter=separator, skipinitialspace=True), 100)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
