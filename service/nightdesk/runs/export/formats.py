"""The formats that a run can be saved in. A writer is imported when it is first wanted."""

from importlib import import_module
from typing import Literal

from nightdesk.runs.export import markdown
from nightdesk.runs.export.blocks import Block

Format = Literal["md", "html", "pdf", "docx"]
MEDIA_TYPES = {
    "md": "text/markdown; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def export(blocks: list[Block], format: Format) -> bytes:
    if format == "md":
        return f"{markdown.write(blocks)}\n".encode()
    written: bytes = import_module(f"{__package__}.{'word' if format == 'docx' else format}").write(blocks)
    return written
