"""The doctor command: each check returns what it found, or raises what is wrong and how to mend it."""

import os
import shutil
import time
from collections.abc import Callable

from nightdesk.cli.terminal import output
from nightdesk.errors import NightdeskError, SetupError
from nightdesk.models import ollama_api
from nightdesk.models.provision import ModelStore, ensure_encoders
from nightdesk.models.server import ollama_version, running_ollama
from nightdesk.settings import Settings, load_settings
from nightdesk.sources.reach import Reach
from nightdesk.sources.searxng import Searxng
from nightdesk.storage import connected
from nightdesk.trail import Trail
from nightdesk_memory.encoders import Encoders, catalog
from nightdesk_skills.sandbox.terminal import Terminal

LOW_DISK = 2**30


def examine() -> bool:
    settings = load_settings()
    checks: dict[str, Callable[[Settings], str]] = {
        "Home folder": _home,
        "Database": _database,
        "Encoders": _encoders,
        "Chat model": _model,
        "Web search": _search,
        "Scans": _scans,
        "Terminal": _terminal,
    }
    healthy = True
    for name, check in checks.items():
        try:
            output.print(f"ok    {name}: {check(settings)}", soft_wrap=True)
        except NightdeskError as error:
            output.print(f"FAIL  {name}: {error}", style="red", soft_wrap=True)
            healthy = False
    return healthy


def _home(settings: Settings) -> str:
    nearest = next(folder for folder in (settings.home, *settings.home.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SetupError(f"{nearest} is not a folder that you can write to. Mend that, or set NIGHTDESK_HOME.")
    if (free := shutil.disk_usage(nearest).free) < LOW_DISK:
        raise SetupError(f"Only {free // 2**20} MB are free at {settings.home}. Free some space.")
    return f"{settings.home}, {free / 2**30:.0f} GB free"


def _database(settings: Settings) -> str:
    if not settings.database_url and not settings.database_file.exists():
        return "SQLite, made at first start"
    with connected(settings.storage_url) as (database, _):
        return database.engine.url.render_as_string(hide_password=True)


def _encoders(settings: Settings) -> str:
    ensure_encoders(settings.cache, False, output, settings.embedder)
    try:
        encoders = Encoders(settings.cache)
        encoders.warm_up()
        encoders.ranker(english=False)
    except Exception as error:  # onnxruntime's errors share no base class
        folder = settings.cache / "encoders"
        raise SetupError(f"One does not load ({error}). Delete {folder} and run `nightdesk setup`.") from error
    return f"all {len(catalog.ALL)} load"


def _model(settings: Settings) -> str:
    if settings.quotes_only:
        return "none, so answers are made of quotes only"
    found = []
    with running_ollama(settings, False) as servers:
        for url in servers:
            if (model := ModelStore(url, settings, output).installed()) is None:
                wanted = settings.model or "the default model"
                raise SetupError(f"Ollama lacks {wanted} at {url}. Run `nightdesk setup` to fetch it.")
            ollama_api.examine(url, model, None)
            found.append(f"{model} in Ollama {ollama_version(url)}")
    return "; ".join(found)


def _terminal(settings: Settings) -> str:
    problem = Terminal(settings.workspaces, settings.sandbox_socket).problem()
    return (
        f"absent, so tasks use Python alone. {problem}"
        if problem
        else "in the sidecar"
        if settings.sandbox_socket
        else "in bubblewrap"
    )


def _scans(settings: Settings) -> str:
    return "read by Tesseract" if shutil.which("tesseract") else "not read; install tesseract-ocr to read them"


def _search(settings: Settings) -> str:
    if not settings.searxng_url:
        return "off; set NIGHTDESK_SEARXNG_URL to turn it on"
    if settings.reach_mode == "offline":
        return "off, because NIGHTDESK_REACH is offline"
    trail = Trail(deadline=time.monotonic() + 30)
    searxng = Searxng(settings.searxng_url, Reach(settings.reach_mode, settings.allow_hosts))
    found = trail.wait_for(searxng.search("weather", trail))
    return f"{settings.searxng_url} gave {len(found)} results; the reach is {settings.reach_mode}"
