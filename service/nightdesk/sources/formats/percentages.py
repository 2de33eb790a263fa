"""Which cells a workbook shows as percentages. The fast reader gives 15% as 0.15, and no formats."""

import io
import re
from zipfile import ZipFile

from lxml import etree

Cells = set[tuple[int, int]]  # rows and columns, from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def percentage_cells(archive: ZipFile | None, data: bytes) -> dict[str, Cells]:
    """By sheet. A zipped workbook is read a second time only if it has such a format at all."""
    if archive is None:
        return _of_old_excel(data)
    if "xl/styles.xml" in archive.NameToInfo and re.search(rb'numFmtId="(?:9|10)"|%', archive.read("xl/styles.xml")):
        return _of_excel(data)
    if "content.xml" in archive.NameToInfo and b'"percentage"' in (content := archive.read("content.xml")):
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))
        return {table.get(f"{_TABLE}name", ""): _of_open_document(table) for table in root.iter(f"{_TABLE}table")}
    return {}


def _of_excel(data: bytes) -> dict[str, Cells]:
    from openpyxl import load_workbook

    found: dict[str, Cells] = {}
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs write a wrong size
        figures = (cell for row in sheet.iter_rows() for cell in row if type(cell.value) in (int, float))
        shown = (cell for cell in figures if _scales(cell.number_format))
        found[sheet.title] = {((cell.row or 0) - 1, (cell.column or 0) - 1) for cell in shown}
    return found


def _of_old_excel(data: bytes) -> dict[str, Cells]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    styles = {style.xf_index for style in book.xf_list if _scales(book.format_map[style.format_key].format_str or "")}
    return {
        sheet.name: {
            (row, column)
            for row in range(sheet.nrows if styles else 0)
            for column, cell in enumerate(sheet.row(row))
            if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles
        }
        for sheet in book.sheets()
    }


def _scales(number_format: str) -> bool:
    """A sign in quotes or behind a backslash is only a label."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _of_open_document(table: etree._Element) -> Cells:
    found, top = set[tuple[int, int]](), 0
    for row in table.iter(f"{_TABLE}table-row"):
        height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
        for cell in row:
            width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if cell.get(_TYPE) == "percentage":
                found |= {(top + down, left + across) for down in range(height) for across in range(width)}
            left += width
        top += height
    return found
