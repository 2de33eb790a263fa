"""Excel and OpenDocument workbooks: each sheet's tables, with the row numbers that the sheet shows."""

import io

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.archive import PROTECTED, open_zip, refuse_encrypted_office
from nightdesk.sources.formats.parsed import Parsed
from nightdesk.sources.formats.percentages import Cells, percentage_cells
from nightdesk.sources.formats.tables import cell_text, grid_blocks
from nightdesk_memory.layout import Block, Heading, Page


def read(data: bytes) -> Parsed:
    refuse_encrypted_office(data)
    archive = open_zip(data) if data.startswith(b"PK") else None
    has_merges = not archive or "content.xml" not in archive.NameToInfo  # not for OpenDocument
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise Unreadable(PROTECTED) from None
    percentages, blocks = percentage_cells(archive, data), list[Block]()
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
        if sheet.start and (
            tables := grid_blocks(
                _grid(sheet, has_merges, percentages.get(name, set())), first_row=sheet.start[0] + 1, title_level=3
            )
        ):
            is_named = not name.lower().startswith(("sheet", "tabelle", "feuil", "hoja"))
            blocks += [Page(f"sheet {name}"), Heading(name * is_named, 2), *tables]
    return Parsed(blocks)


def _grid(sheet: CalamineSheet, has_merges: bool, percentages: Cells) -> list[list[str]]:
    """A cell that is merged down a column holds for each of its rows."""
    values, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    grid = [list(map(cell_text, row)) for row in values]
    for line, place in ((row - top, column - left) for row, column in percentages):
        grid[line][place] = f"{cell_text(round(100 * float(values[line][place]), 10))}%"  # type: ignore[arg-type]
    merged = (has_merges and sheet.merged_cell_ranges) or []
    for (first, column), (last, _) in merged:
        for row in grid[first - top + 1 : last - top + 1] if first >= top and 0 <= column - left < len(grid[0]) else []:
            row[column - left] = grid[first - top][column - left]
    return grid
