"""A real `nightdesk serve`, in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from nightdesk.cli.client import Service
from nightdesk.settings import load_settings


@contextmanager
def serving(home: Path, command: str = "serve", **more: str) -> Iterator[tuple[Service, psutil.Process]]:
    settings = load_settings().model_copy(update={"home": home})
    settings.address_file.unlink(missing_ok=True)
    environment = os.environ | {
        f"NIGHTDESK_{name.upper()}": str(value) for name, value in {"home": home, **more}.items()
    }
    process = subprocess.Popen(
        [Path(sys.executable).with_name("nightdesk"), command, "--port", "0"],
        env=environment,
        stdout=subprocess.DEVNULL,
    )
    try:
        while not (settings.address_file.exists() and settings.address_file.read_text()):
            if process.poll() is not None:
                sys.exit("The service did not start.")
            time.sleep(0.02)
        yield Service(settings.address_file.read_text(), settings.current_admin_key()), psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


def timed(service: Service, method: str, path: str, **options: object) -> tuple[dict, float]:
    started = time.perf_counter()
    return service.call(method, path, **options), time.perf_counter() - started


def timed_run(service: Service, **request: object) -> tuple[dict, float]:
    return timed(service, "POST", "/runs", params={"wait": 900}, json=request)
