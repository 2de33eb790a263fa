"""Rows as a CSV or XLSX file in which every text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def write_table(rows: Sequence[Mapping[str, Any]], format: str) -> bytes:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    grid: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    cells = [
        [cell if isinstance(cell, int | float) else "" if cell is None else str(cell) for cell in row] for row in grid
    ]
    return _xlsx(cells) if format == "xlsx" else _csv(cells)


def _csv(cells: list[list[Any]]) -> bytes:
    """A spreadsheet would take a cell that starts with one of these signs for a formula."""
    file = io.StringIO()
    is_formula = re.compile(r"(?!-\d[\d.,]*$)\s*[=+@\t\r-]").match
    csv.writer(file).writerows(
        [f"'{cell}" if isinstance(cell, str) and is_formula(cell) else cell for cell in row] for row in cells
    )
    return file.getvalue().encode("utf-8-sig")


def _xlsx(cells: list[list[Any]]) -> bytes:
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO(), {"nan_inf_to_errors": True}) as book:
        sheet, bold, wrapped = (
            book.add_worksheet(),
            book.add_format({"bold": True}),
            book.add_format({"text_wrap": True, "valign": "top"}),
        )
        sheet.set_column(0, max(len(cells[0]) - 1, 0), 40, wrapped)
        for number, row in enumerate(cells):
            for column, cell in enumerate(row):
                (sheet.write_string if isinstance(cell, str) else sheet.write)(
                    number, column, cell, None if number else bold
                )
    return file.getvalue()
