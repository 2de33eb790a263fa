"""The serve command."""

import contextlib
import signal
import threading
from pathlib import Path

from filelock import Timeout

from nightdesk.cli.client import Service
from nightdesk.cli.hosting import home_lock, hosting
from nightdesk.cli.research import research
from nightdesk.cli.terminal import output
from nightdesk.errors import SetupError
from nightdesk.settings import Settings, load_settings


def serve(host: str, port: int, first_question: str | None, within: list[Path]) -> None:
    settings = load_settings()
    try:
        owned = home_lock(settings).acquire(timeout=5)
    except Timeout:
        raise SetupError(
            f"Another nightdesk process is using {settings.home}. Stop it, or set NIGHTDESK_HOME."
        ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with owned, contextlib.suppress(KeyboardInterrupt), hosting(settings, host, port) as url:
        settings.address_file.write_text(url)
        if first_question:
            output.print(f"\n{first_question}\n", style="italic")
            research(Service(url, settings), {"kind": "ask", "input": first_question}, within)
        output.print(_welcome(url, settings), soft_wrap=True)
        threading.Event().wait()


def _welcome(url: str, settings: Settings) -> str:
    key = "$NIGHTDESK_ADMIN_KEY" if settings.admin_key else f"$(cat {settings.admin_key_file})"
    web = f"Web search goes through {settings.searxng_url}."
    if not settings.searxng_url:
        web = "Web search is off. To turn it on, set NIGHTDESK_SEARXNG_URL, or start Docker and run `make run` again."
    elif settings.reach_mode == "offline":
        web = "Web search is off, because NIGHTDESK_REACH is offline."
    return f"""
nightdesk is serving at {url} (API docs: {url}/docs). Press Ctrl-C to stop.
{web}

  nightdesk add FOLDER
  curl '{url}/v1/runs?wait=60' -H "Authorization: Bearer {key}" \\
       -H 'Content-Type: application/json' -d '{{"kind": "ask", "input": "Your question"}}'
"""
