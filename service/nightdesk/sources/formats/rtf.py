"""Rich Text Format."""

from itertools import groupby

from striprtf.striprtf import rtf_to_text

from nightdesk.errors import Unreadable
from nightdesk.sources.formats.parsed import Parsed, decode
from nightdesk.sources.formats.tables import grid_blocks
from nightdesk_memory.layout import Block, Paragraph


def read(data: bytes) -> Parsed:
    markup = decode(data).lstrip()
    if not markup.startswith("{\\rtf"):
        raise Unreadable("The file is damaged, or is not a .rtf file.")
    blocks: list[Block] = []
    text = rtf_to_text(markup, errors="replace").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    for is_table, lines in groupby(text.splitlines(), lambda line: line.endswith("|")):
        blocks += grid_blocks([line.split("|") for line in lines], title_level=3) if is_table else map(Paragraph, lines)  # noqa: B031
    return Parsed(blocks)
