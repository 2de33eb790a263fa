"""Runs the service in this process. One process at a time owns a home folder."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from nightdesk.cli.terminal import progress
from nightdesk.errors import SetupError
from nightdesk.settings import Settings, load_settings


def home_lock(settings: Settings) -> BaseFileLock:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"The home folder {settings.home} cannot be made: {error.strerror}.") from None
    return FileLock(settings.home / "lock")


@contextmanager
def owning_the_home() -> Iterator[Settings]:
    settings = load_settings()
    try:
        owned = home_lock(settings).acquire(timeout=5)
    except Timeout:
        raise SetupError(
            f"Another nightdesk process is using {settings.home}. Stop it, or set NIGHTDESK_HOME."
        ) from None
    with owned:
        yield settings


@contextmanager
def hosting(settings: Settings, host: str = "127.0.0.1", port: int = 0, keeps_time: bool = True) -> Iterator[str]:
    """The service's address, while it runs in a thread. The caller holds the home folder's lock."""
    settings.address_file.unlink(missing_ok=True)
    import uvicorn

    from nightdesk.api import create_app
    from nightdesk.desk import open_desk
    from nightdesk.logs import logging_to
    from nightdesk.ui import add_pages

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, logging_to(settings.home / "nightdesk.log"), open_desk(settings, progress, keeps_time) as desk:
        add_pages(app := create_app(desk))
        # Without proxy_headers=False, a header could change whom the gate takes for the trusted proxy.
        config = uvicorn.Config(
            app, log_config=None, proxy_headers=False, timeout_graceful_shutdown=2, h11_max_incomplete_event_size=2**20
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started and thread.is_alive():
            time.sleep(0.005)
        local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        try:
            yield f"http://{f'[{local}]' if ':' in local else local}:{listener.getsockname()[1]}"
        finally:
            settings.address_file.unlink(missing_ok=True)
            server.should_exit = True
            thread.join()
