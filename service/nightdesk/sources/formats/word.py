"""Word documents, read by way of HTML."""

import io

import mammoth

from nightdesk.sources.formats import html
from nightdesk.sources.formats.archive import open_zip
from nightdesk.sources.formats.parsed import Parsed

STYLES = "p[style-name='Title'] => h1:fresh"


def read(data: bytes) -> Parsed:
    open_zip(data)
    markup = mammoth.convert_to_html(
        io.BytesIO(data), style_map=STYLES, convert_image=lambda image: [], include_embedded_style_map=False
    )
    return Parsed(html.fragment_blocks(markup.value.replace(">↑</a>", "></a>")))
