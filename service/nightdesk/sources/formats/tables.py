"""CSV and its relatives, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.parsed import MOST_COLUMNS, Parsed, decode
from nightdesk_memory.layout import Block, Heading, Paragraph, Table

SEPARATORS = "\t;|,"  # on a tie the rarer one wins: commas also occur inside numbers and names
csv.field_size_limit(2**24)


def read(data: bytes) -> Parsed:
    text = decode(data)
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text = text[declared.end() :]
    separator = declared[1] if declared else max(SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise Unreadable(f"Line {reader.line_num} is not valid CSV: {error}.") from None
    last = rows[-1][-1] if rows and rows[-1] else ""
    if last.endswith("\n") and not text.rstrip().endswith('"'):
        raise Unreadable(f"A quotation mark opened on line {reader.line_num - last.count(chr(10)) + 1} is not closed.")
    return Parsed(grid_blocks(rows))


def grid_blocks(grid: list[list[str]]) -> list[Block]:
    """A table, and any title or note lines above its header."""
    rows = [[cell.strip() for cell in row] for row in grid if any(cell.strip() for cell in row)]
    if not rows:
        return []
    width = max(map(len, rows))
    if width > MOST_COLUMNS:
        raise Unreadable(f"The table has more than {MOST_COLUMNS} columns.")
    used = [column for column in range(width) if any(column < len(row) and row[column] for row in rows)]
    rows = [[row[column] if column < len(row) else "" for column in used] for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    header = next(i for i, count in enumerate(filled) if count >= min(usual, max(2, 0.6 * usual)))
    above = [" ".join(filter(None, row)) for row in rows[:header]]
    body = [row for row in rows[header + 1 :] if row != rows[header]]
    return [*(Heading(line, 1) for line in above[:1]), *map(Paragraph, above[1:]), Table(rows[header], body)]


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows have the usual number of cells, if that is more than one."""
    rows = islice(csv.reader(io.StringIO(text[:200_000]), delimiter=separator, skipinitialspace=True), 100)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
