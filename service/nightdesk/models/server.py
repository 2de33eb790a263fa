"""Finds the owner's Ollama, or runs one of our own."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from nightdesk.errors import SetupError
from nightdesk.models.conda import install_package, is_installed
from nightdesk.network import client
from nightdesk.settings import Settings

PACKAGE = "ollama >=0.24 cpu*"
# Stops Ollama when the pipe closes, which it does however our process ends, kill -9 included.
_SUPERVISOR = '"$0" serve & read -r _; kill $!; wait'


def ollama_version(url: str) -> str | None:
    try:
        with client(timeout=2) as http:
            return str(http.get(f"{url}/api/version").raise_for_status().json()["version"])
    except httpx.HTTPError, ValueError, KeyError:
        return None


def owners_ollama() -> str | None:
    """An Ollama that is already running here has the owner's GPU and models."""
    host = os.environ.get("OLLAMA_HOST") or "127.0.0.1"
    url = httpx.URL(host if "://" in host else f"http://{host}")
    address = str(url.copy_with(port=url.port or (None if "://" in host else 11434))).rstrip("/")
    return address if ollama_version(address) else None


def cached_ollama(cache: Path, may_download: bool) -> Path:
    """The folder that it is installed in."""
    prefix = cache / "ollama"
    if not is_installed(prefix):
        if not may_download:
            raise SetupError("Ollama is not installed. Run `nightdesk setup`, or set NIGHTDESK_OLLAMA_URL.")
        try:
            install_package(PACKAGE, prefix)
        except Exception as error:  # rattler's errors share no base class
            raise SetupError(
                f"Ollama could not be installed ({error}). Install it from ollama.com, or set NIGHTDESK_OLLAMA_URL."
            ) from error
    return prefix


@contextmanager
def running_ollama(settings: Settings, may_download: bool) -> Iterator[dict[str, int]]:
    """The servers to use, each with its limit, for as long as the context lasts."""
    if settings.ollama_servers:
        yield settings.ollama_servers
    elif not settings.bundled and (url := owners_ollama()):
        yield {url: 1}
    else:
        with own_ollama(settings, may_download) as url:
            yield {url: 1}


@contextmanager
def own_ollama(settings: Settings, may_download: bool) -> Iterator[str]:
    program = shutil.which("ollama") or str(cached_ollama(settings.cache, may_download) / "bin" / "ollama")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    environment = {name: value for name, value in os.environ.items() if name.upper() != "HTTP_PROXY"}
    environment.pop("OMP_NUM_THREADS", None)
    environment |= {"OLLAMA_HOST": url, "OLLAMA_MODELS": str(settings.cache / "models"), "OLLAMA_NO_CLOUD": "1"}
    environment["OLLAMA_NOPRUNE"] = "1"  # another home may be pulling into the same cache
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    log = settings.home / "ollama.log"
    command = ["/bin/sh", "-c", _SUPERVISOR, program]
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        ),
    ):
        deadline = time.monotonic() + 30
        while not ollama_version(url):
            if time.monotonic() > deadline:
                raise SetupError(f"Ollama did not start. Its log is {log}.")
            time.sleep(0.05)
        yield url
