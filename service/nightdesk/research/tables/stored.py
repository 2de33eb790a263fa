"""Finds the table that a passage is a row of."""

from typing import NamedTuple

from nightdesk.research.tables.columns import Sheet
from nightdesk.research.tools import Tools
from nightdesk_memory.layout import StoredTable
from nightdesk_memory.passage import Passage


class Found(NamedTuple):
    stored: StoredTable
    sheet: Sheet
    text: str  # of its document
    stands_alone: bool  # a spreadsheet, as opposed to a table within prose


def table_of(row: Passage, tools: Tools) -> Found | None:
    tables = tools.library.tables(row.version_id) if row.kind == "row" else []
    stored = next((table for table in tables if table["spans"][0][0] <= row.start < table["spans"][-1][1]), None)
    if stored is None:
        return None
    text = tools.library.text(row.document, row.version) or ""
    is_own_sheet = row.locator.startswith("sheet ") and sum(t["columns"] == stored["columns"] for t in tables) == 1
    fills_document = stored["spans"][-1][1] - stored["spans"][0][0] > 0.9 * len(text) - 200
    return Found(stored, Sheet(stored, row.context or row.source), text, is_own_sheet or fills_document)
