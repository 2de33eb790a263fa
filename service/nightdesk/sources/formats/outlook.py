"""Outlook's .msg, turned into an ordinary message."""

from email.message import EmailMessage
from email.utils import format_datetime

from oxmsg import Message

from nightdesk.sources.formats import mail
from nightdesk.sources.formats.parsed import Parsed

SENDER_ADDRESS = 0x0C1F


def read(data: bytes) -> Parsed:
    saved, message = Message.load(data), EmailMessage()
    headers = {
        "From": saved.properties.str_prop_value(SENDER_ADDRESS) or saved.sender,
        "To": ", ".join(filter(None, (recipient.email_address for recipient in saved.recipients))),
        "Date": saved.sent_date and format_datetime(saved.sent_date),
        "Subject": saved.subject,
    }
    if "@" not in (headers["From"] or ""):  # Exchange keeps a directory path there
        headers["From"] = saved.sender
    for name, value in headers.items():
        if value:
            message[name] = " ".join(value.split())
    message.set_content(saved.body or saved.html_body or "", subtype="plain" if saved.body else "html")
    parsed = mail.read(message.as_bytes())
    parsed.attachments = [(a.file_name or "attachment", a.file_bytes) for a in saved.attachments if a.file_bytes]
    parsed.skipped += [
        f"{a.file_name or 'A message'}: It is embedded, not attached as a file."
        for a in saved.attachments
        if not a.file_bytes
    ]
    return parsed
