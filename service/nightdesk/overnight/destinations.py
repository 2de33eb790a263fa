"""Where messages go, and how each kind is sent. The reach mode applies to all but folders."""

import asyncio
import hashlib
import hmac
import json
import secrets
import time
from pathlib import Path
from typing import Any, NamedTuple, Self

import httpx
from pydantic import BaseModel, ConfigDict, Field, model_validator

from nightdesk.errors import Refused, Unreadable
from nightdesk.network import client, pinned
from nightdesk.overnight.cron import Cron, Zone
from nightdesk.sources.reach import Reach
from nightdesk.trail import Trail

TIMEOUT = 15
MAIL_PORTS = (25, 465, 587, 2525)
# These of apprise's services run on the host that their URL names. The others are on the internet.
SELF_HOSTED = ("mailto", "json", "xml", "form", "mmost", "rocket", "gotify", "matrix", "ncloud", "nctalk")


class Message(NamedTuple):
    id: str  # the same at each try, so that a receiver can drop a repeat
    title: str
    text: str
    markdown: str
    runs: list[dict[str, Any]]


class Destination(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"url": "https://chat.example.com/hooks/1"}]}
    )

    url: str | None = Field(None, max_length=4000, description="A webhook's http(s) address, or an apprise URL.")
    folder: Path | None = Field(None, description="A full path on the server.")
    secret: str = Field(default_factory=lambda: secrets.token_hex(32), min_length=1, description="Signs a webhook.")
    digest: Cron | None = Field(None, description="When to send it the digest of all schedules.")
    timezone: Zone = "UTC"
    approvals: bool = Field(True, description="Whether it is told when any run waits for a person.")

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if bool(self.url) == bool(self.folder) or (self.folder and not self.folder.is_absolute()):
            raise ValueError("give either `url`, or `folder` as a full path")
        return self

    @property
    def kind(self) -> str:
        return "folder" if not self.url else "webhook" if self.url.startswith(("http://", "https://")) else "apprise"

    def permit(self, reach: Reach) -> list[str]:
        """Raises Unreadable, or gives the addresses to connect to."""
        if self.kind == "folder":
            return []
        if self.kind == "webhook":
            return _addresses(str(self.url), reach)
        service = self._service()
        if not str(self.url).lower().startswith(SELF_HOSTED) or getattr(service, "mode", "") == "t2bot":
            if reach.mode != "web":
                raise Refused(f"NIGHTDESK_REACH is {reach.mode}, and this service is on the internet")
            return []
        host = getattr(service, "smtp_host", None) or service.host
        try:
            return _addresses(f"https://{host}:{service.port or 443}", reach)
        except Refused:  # a mail server has a port that no page would
            if not str(self.url).lower().startswith("mailto") or service.port not in MAIL_PORTS:
                raise
            return _addresses(f"https://{host}", reach)

    def send(self, message: Message, reach: Reach) -> None:
        """Raises Unreadable, with a cause that holds nothing of the URL: that may be a secret."""
        addresses = self.permit(reach)
        try:
            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
                (draft := self.folder / f".{message.id}").write_text(message.markdown, encoding="utf-8")
                draft.replace(self.folder / f"{message.id}.md")
            elif self.kind == "webhook":
                self._post(message, addresses[0])
            else:
                self._notify(message)
        except (OSError, httpx.HTTPError) as error:
            raise Unreadable(getattr(error, "strerror", None) or type(error).__name__) from None

    def _post(self, message: Message, address: str) -> None:
        url, stamp = httpx.URL(str(self.url)), str(int(time.time()))
        body = json.dumps({"id": message.id, "title": message.title, "text": message.text, "runs": message.runs})
        signature = hmac.new(self.secret.encode(), f"{stamp}.{body}".encode(), hashlib.sha256).hexdigest()
        headers = {"Content-Type": "application/json"}
        headers |= {"Nightdesk-Timestamp": stamp, "Nightdesk-Signature": f"sha256={signature}"}
        with (
            client(timeout=TIMEOUT) as http,
            http.stream("POST", content=body, **pinned(url, address, headers)) as reply,
        ):
            if not reply.is_success:
                raise Unreadable(f"the server answered with status {reply.status_code}")

    def _notify(self, message: Message) -> None:
        import apprise

        (sender := apprise.Apprise()).add(self._service())
        if not sender.notify(message.text, message.title, body_format=apprise.NotifyFormat.TEXT):
            raise Unreadable("the service did not take the message")

    def _service(self) -> Any:
        import apprise

        service = apprise.Apprise.instantiate(str(self.url))
        if service is None:
            raise Refused("apprise does not know this URL")
        service.redirects = False
        return service


def _addresses(url: str, reach: Reach) -> list[str]:
    try:
        return asyncio.run(reach.permit_fetch(httpx.URL(url), Trail(deadline=0))).addresses
    except httpx.InvalidURL:
        raise Refused("the address is not valid") from None
