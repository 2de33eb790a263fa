"""Turns a template into a reply that can load nothing from elsewhere."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nightdesk import __version__
from nightdesk.research.claims import Citation
from nightdesk.runs.export.references import stored_at
from nightdesk.visible import visible

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {"Content-Security-Policy": POLICY, "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}


def _when(moment: datetime | str) -> Markup:
    """The browser rewrites it in its own zone."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(), f"{moment:%d %b %H:%M} UTC")


_templates = Environment(
    loader=PackageLoader(__package__ or ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"version": __version__}
_templates.filters |= {
    "when": _when,
    "visible": visible,
    "source": lambda citation: stored_at(Citation.model_validate(citation)),
    "segment": lambda text: quote(text, safe=""),
    "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
    "spaced": lambda text: text.replace("_", " "),
}


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    text = _templates.get_template(f"{template}.html").render(caller=caller, path=request.url.path, **values)
    return HTMLResponse(text.encode(errors="replace"), status, HEADERS)


def error_page(request: Request, status: int, detail: str) -> HTMLResponse:
    return render(request, "error", status, title=HTTPStatus(status).phrase, detail=detail)
