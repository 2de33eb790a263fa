"""E-mail (.eml): who wrote what to whom and when, and the attachments."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import MIMEPart

from nightdesk.errors import Unreadable
from nightdesk.sources.formats import html, plain
from nightdesk.sources.formats.parsed import Parsed
from nightdesk_memory.layout import Block, Paragraph


def read(data: bytes) -> Parsed:
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
    headers = [f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date", "Subject") if message[name]]
    blocks: list[Block] = [Paragraph("\n".join(headers))]
    if body := message.get_body(("plain", "html")):
        try:
            text = body.get_content().replace("\r\n", "\n").replace("\r", "\n")
        except LookupError:
            raise Unreadable(f"The message is in an unknown encoding, {body.get_content_charset()}.") from None
        blocks += html.fragment_blocks(text) if body.get_content_subtype() == "html" else plain.blocks(text)
    sent = message["Date"].datetime if message["Date"] else None
    parsed = Parsed(blocks, str(message["Subject"] or ""), sent.date() if sent else None)
    parsed.attachments = _attachments(message)
    return parsed


def _attachments(message: MIMEPart) -> Iterator[tuple[str, bytes]]:
    """Without the pictures in its text, which are mostly logos."""
    for part in message.iter_parts():
        is_decoration = part.get_content_maintype() == "image" and not part.is_attachment()
        if part.get_content_type() == "message/rfc822":
            yield "forwarded.eml", part.get_content().as_bytes()
        elif part.is_multipart():
            yield from _attachments(part)
        elif (
            (name := part.get_filename())
            and not is_decoration
            and isinstance(data := part.get_payload(decode=True), bytes)
        ):
            yield name, data
