"""The serve and worker commands."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from nightdesk.cli.client import Service
from nightdesk.cli.hosting import hosting, owning_the_home
from nightdesk.cli.research import research
from nightdesk.cli.terminal import output
from nightdesk.settings import Settings


def serve(host: str, port: int, first_question: str | None, within: list[Path]) -> None:
    with _until_stopped(host, port, keeps_time=True) as (service, settings):
        if first_question:
            output.print(f"\n{first_question}\n", style="italic")
            research(service, {"kind": "ask", "input": first_question}, within)
        # A service's output often ends up in a log that others read.
        link = service.sign_in_link() if output.is_terminal or first_question else "run `nightdesk link`"
        output.print(_welcome(service.url, link, settings), soft_wrap=True)


def work(host: str, port: int) -> None:
    with _until_stopped(host, port, keeps_time=False) as (service, settings):
        output.print(f"The worker is running; its health is at {service.url}/healthz", soft_wrap=True)
        if not settings.database_url:
            output.print("Without NIGHTDESK_DATABASE_URL it shares no runs with other processes.", style="yellow")


@contextlib.contextmanager
def _until_stopped(host: str, port: int, keeps_time: bool) -> Iterator[tuple[Service, Settings]]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        owning_the_home() as settings,
        contextlib.suppress(KeyboardInterrupt),
        hosting(settings, host, port, keeps_time) as url,
    ):
        settings.address_file.write_text(url)
        yield Service(url, settings.current_admin_key()), settings
        threading.Event().wait()


def _welcome(url: str, link: str, settings: Settings) -> str:
    key = "$NIGHTDESK_ADMIN_KEY" if settings.admin_key else f"$(cat {settings.admin_key_file})"
    web = f"Web search goes through {settings.searxng_url}."
    if not settings.searxng_url:
        web = "Web search is off. To turn it on, set NIGHTDESK_SEARXNG_URL, or start Docker and run `make run` again."
    elif settings.reach_mode == "offline":
        web = "Web search is off, because NIGHTDESK_REACH is offline."
    return f"""
nightdesk is serving at {url} (API docs: {url}/docs). Press Ctrl-C to stop.
{web}

  To sign in, once: {link}

  curl '{url}/v1/runs?wait=60' -H "Authorization: Bearer {key}" \\
       -H 'Content-Type: application/json' -d '{{"kind": "ask", "input": "Your question"}}'
"""
