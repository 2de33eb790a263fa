"""PDF, typeset by Typst. The text reaches the template as data, so none of it is markup."""

import json
from pathlib import Path

import typst
from noto_cjk_sans_otc import FONT_PATH

from nightdesk.runs.export.blocks import Block, title_of

TEMPLATE = Path(__file__).with_name("page.typ")


def write(blocks: list[Block]) -> bytes:
    data = {"title": title_of(blocks), "blocks": [[type(block).__name__, *block] for block in blocks]}
    fonts = [str(Path(str(FONT_PATH)).parent)]
    return typst.compile(TEMPLATE, font_paths=fonts, sys_inputs={"data": json.dumps(data)})  # type: ignore[misc]
