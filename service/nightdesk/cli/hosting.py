"""Runs the service in this process. One process at a time owns a home folder."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock

from nightdesk.cli.terminal import progress
from nightdesk.errors import SetupError
from nightdesk.settings import Settings


def home_lock(settings: Settings) -> BaseFileLock:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"The home folder {settings.home} cannot be made: {error.strerror}.") from None
    return FileLock(settings.home / "lock")


@contextmanager
def hosting(settings: Settings, host: str = "127.0.0.1", port: int = 0, keeps_time: bool = True) -> Iterator[str]:
    """The service's address, while it runs in a thread. The caller holds the home folder's lock."""
    settings.address_file.unlink(missing_ok=True)
    import uvicorn

    from nightdesk.api import create_app
    from nightdesk.desk import open_desk

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, open_desk(settings, progress, keeps_time) as desk:
        config = uvicorn.Config(
            create_app(desk), log_config=None, timeout_graceful_shutdown=2, h11_max_incomplete_event_size=2**20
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
