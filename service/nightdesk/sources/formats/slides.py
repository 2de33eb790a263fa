"""PowerPoint: each slide's title, text, tables, charts and notes."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import pptx

from nightdesk.sources.formats.archive import open_zip
from nightdesk.sources.formats.parsed import Parsed
from nightdesk.sources.formats.tables import cell_text, grid_blocks
from nightdesk_memory.layout import Block, Heading, Page, Paragraph, Table


def read(data: bytes) -> Parsed:
    open_zip(data)
    blocks: list[Block] = []
    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        title = slide.shapes.title
        blocks += [Page(f"slide {number}"), Heading(title.text_frame.text if title else "", 2)]
        blocks += _shapes(shape for shape in slide.shapes if shape != title)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            blocks.append(Paragraph(notes.text))
    return Parsed(blocks)


def _shapes(shapes: Iterable[Any]) -> Iterator[Block]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield Paragraph(shape.text_frame.text)
        elif getattr(shape, "has_table", False):
            yield from grid_blocks([[cell.text for cell in row.cells] for row in shape.table.rows], title_level=3)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _chart(chart: Any) -> Iterator[Block]:
    if chart.has_title:
        yield Paragraph(chart.chart_title.text_frame.text)
    for plot in chart.plots:
        rows = zip(plot.categories, *(series.values for series in plot.series), strict=False)
        yield Table(["", *(series.name for series in plot.series)], [list(map(cell_text, row)) for row in rows])
